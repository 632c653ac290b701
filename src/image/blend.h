/* Lays a mark, the step's operand, over the source. Planar to planar, with the depth and channels
 * unchanged.
 *
 * Both have straight colour, and either may lack alpha. The mark may have another depth, and may be
 * grey on a source that is not. Samples are widened to 16 bits and narrowed again as in the map
 * primitive, and a pixel that the mark does not cover stays exactly as it was. A mask is a mark of
 * which only the alpha is stored. */
#pragma once

#include "image/image.h"

/* Shares of a pixel have this many bits of fraction. */
enum { BLEND_BITS = 30, BLEND_WHOLE = 1 << BLEND_BITS };

/* The mark repeats along each axis. A lone one has the source's side as its period. */
typedef struct {
    int32_t phase;  /* not negative */
    int32_t period; /* at least the mark's side */
} BlendAxis;

typedef struct {
    BlendAxis x, y;
    uint32_t strength; /* as blend_strength gives */
    bool is_mask;
    uint8_t colour[3]; /* of a mask */
} Blend;

PORTABLE bool blend_has_alpha(const Blend *blend, const Image *mark) {
    return blend->is_mask || image_has_alpha(mark);
}

/* The mark's position at the source's. Those past its side are gaps. */
PORTABLE int32_t blend_position(const BlendAxis *axis, int32_t position) {
    return (int32_t)((uint32_t)(position + axis->phase) % (uint32_t)axis->period);
}

/* False only if all `count` positions from `start` on lie in a gap. */
PORTABLE bool blend_meets(const BlendAxis *axis, int32_t mark_side, int32_t start, int32_t count) {
    const int32_t position = blend_position(axis, start);
    return position < mark_side || position + count > axis->period;
}

PORTABLE int32_t blend_mark_plane(const Image *mark, int32_t colour) {
    return mark->channels < 3 ? 0 : colour;
}

PORTABLE uint32_t blend_strength(double opacity) {
    return (uint32_t)(opacity * BLEND_WHOLE * 65536 / 65535 + 0.5);
}

/* The share that the mark hides of what lies under it. */
PORTABLE int32_t blend_cover(uint32_t mark_alpha, uint32_t strength) {
    return (int32_t)((uint64_t)mark_alpha * strength >> 16);
}

/* Goes that share of the way from one sample to another. */
PORTABLE uint32_t blend_mix(uint32_t from, uint32_t to, int32_t share) {
    const int32_t distance = (int32_t)to - (int32_t)from;
    return from + (uint32_t)(((int64_t)distance * share + BLEND_WHOLE / 2) >> BLEND_BITS);
}

/* The mark's share of the colour. Its share of alpha, towards opaque, is just `cover`. */
PORTABLE int32_t blend_colour_share(int32_t cover, uint32_t source_alpha) {
    if (cover == 0 || source_alpha == UINT16_MAX)
        return cover;
    const uint64_t shows = (uint64_t)(BLEND_WHOLE - cover) * source_alpha / UINT16_MAX;
    return (int32_t)(((uint64_t)cover << BLEND_BITS) / ((uint64_t)cover + shows));
}

/* For estimates of work: about the share of the tiles that meet the mark, along one axis. */
PORTABLE float blend_busy_share(const BlendAxis *axis, int32_t mark_side, int32_t tile_side) {
    return (float)clamp32(mark_side + tile_side, 0, axis->period) / (float)axis->period;
}
