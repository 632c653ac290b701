/* Turns an image by any angle, planar to planar, with the depth and channels unchanged.
 *
 * Each target pixel is a bilinear mix of the four source pixels round a position, where those
 * beyond the source are the background. Positions are exact at the centre of each tile of the
 * target, and are stepped from there in 32 bits, which strays by under 2^-18 of a pixel. So the
 * tiles are part of the arithmetic, and a result is within a level of the real one at either depth.
 */
#pragma once

#include "image/image.h"

enum {
    WARP_BITS = 44,      /* of fraction in a WarpAxis */
    WARP_TILE_BITS = 24, /* and in a WarpSpan */
    WARP_TILE_SIDE = 64,
    WARP_MAX_SPAN = 92, /* a tile's diagonal, and the neighbours at either end */
};

/* Along one axis of the source, where pixel centres are whole numbers, the target's (x, y) lies at
 * origin + across * x + down * y. (across, down) is a unit vector. */
typedef struct {
    int64_t origin, across, down;
} WarpAxis;

typedef struct {
    WarpAxis x, y;
    uint16_t background[4]; /* for each plane, at the image's depth */
} Warp;

/* One tile's view of an axis: the pixels that it reads, and positions from the first of them. */
typedef struct {
    int32_t first, count;
    int32_t origin, across, down;
} WarpSpan;

PORTABLE int64_t warp_shorten(int64_t value) {
    const int32_t dropped = WARP_BITS - WARP_TILE_BITS;
    return (value + (1 << (dropped - 1))) >> dropped;
}

/* For the tile whose first pixel is (x, y). */
PORTABLE WarpSpan warp_span(const WarpAxis *axis, int32_t x, int32_t y) {
    const int32_t half = WARP_TILE_SIDE / 2, last = WARP_TILE_SIDE - 1;
    const int32_t across = (int32_t)warp_shorten(axis->across);
    const int32_t down = (int32_t)warp_shorten(axis->down);
    const int64_t centre = axis->origin + axis->across * (x + half) + axis->down * (y + half);
    const int64_t corner = warp_shorten(centre) - (int64_t)half * (across + down);
    const int32_t back = last * ((across < 0 ? across : 0) + (down < 0 ? down : 0));
    const int32_t ahead = last * (across + down) - back;
    const int64_t first = (corner + back) >> WARP_TILE_BITS;
    const int32_t origin = (int32_t)(corner - first * (1 << WARP_TILE_BITS));
    WarpSpan span = {(int32_t)first, ((origin + ahead) >> WARP_TILE_BITS) + 2, origin, across,
                     down};
    return span;
}

PORTABLE bool warp_span_meets(const WarpSpan *span, int32_t side) {
    return span->first < side && span->first + span->count > 0;
}

PORTABLE int32_t warp_position(const WarpSpan *span, int32_t column, int32_t row) {
    return span->origin + span->across * column + span->down * row;
}

/* The pixel at or before a position. */
PORTABLE int32_t warp_pixel(int32_t position) {
    return position >> WARP_TILE_BITS;
}

typedef struct {
    int32_t upper_left, upper_right, lower_left, lower_right;
} WarpCorners;

/* Twelve bits of each fraction are enough for 8-bit samples, and keep the sum in 32. */
PORTABLE uint32_t warp_mix_narrow(WarpCorners corners, int32_t x, int32_t y) {
    const int32_t bits = 12, one = 1 << bits;
    const int32_t right = x >> (WARP_TILE_BITS - bits) & (one - 1);
    const int32_t below = y >> (WARP_TILE_BITS - bits) & (one - 1);
    const int32_t upper = corners.upper_left * (one - right) + corners.upper_right * right;
    const int32_t lower = corners.lower_left * (one - right) + corners.lower_right * right;
    return ((uint32_t)upper * (uint32_t)(one - below) + (uint32_t)lower * (uint32_t)below +
            (1u << (2 * bits - 1))) >>
           2 * bits;
}

PORTABLE int32_t warp_between(int32_t from, int32_t to, int32_t position) {
    const int32_t fraction = position & ((1 << WARP_TILE_BITS) - 1);
    return from + (int32_t)((int64_t)(to - from) * fraction >> WARP_TILE_BITS);
}

PORTABLE uint32_t warp_mix_wide(WarpCorners corners, int32_t x, int32_t y) {
    const int32_t bits = 8; /* of fraction between the stages */
    const int32_t upper = warp_between(corners.upper_left << bits, corners.upper_right << bits, x);
    const int32_t lower = warp_between(corners.lower_left << bits, corners.lower_right << bits, x);
    return (uint32_t)(warp_between(upper, lower, y) + (1 << (bits - 1))) >> bits;
}

PORTABLE uint32_t warp_mix(WarpCorners corners, int32_t x, int32_t y, int32_t sample_bytes) {
    return sample_bytes == 1 ? warp_mix_narrow(corners, x, y) : warp_mix_wide(corners, x, y);
}

/* For estimates of work: about the share of the tiles that are more than background. */
PORTABLE float warp_busy_share(const Image *source, const Image *target) {
    const float share = (float)(source->width + WARP_TILE_SIDE) / (float)target->width *
                        (float)(source->height + WARP_TILE_SIDE) / (float)target->height;
    return share < 1 ? share : 1;
}
