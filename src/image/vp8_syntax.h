/* The symbols of a VP8 key frame, and the binary decisions that spell them (RFC 6386). */
#pragma once

#include "base/numbers.h"

enum { VP8_PLANE_AFTER_Y2, VP8_PLANE_Y2, VP8_PLANE_CHROMA, VP8_PLANE_LUMA, VP8_PLANES };
enum { VP8_START_BYTES = 10, VP8_TAG_FLAG_BITS = 5, VP8_SIZE_BYTES = 3, VP8_MAX_PARTITIONS = 9 };
enum { VP8_MACROBLOCK_SIDE = 16 };
enum { VP8_BANDS = 8, VP8_CONTEXTS = 3, VP8_NODES = 11, VP8_COEFFICIENTS = 16, VP8_SEGMENTS = 4 };

/* A macroblock's blocks: luma in raster order, U, V, and Y2 for the luma's DC coefficients. */
enum { VP8_LUMA_BLOCKS = 16, VP8_CHROMA_BLOCKS = 8, VP8_Y2_BLOCK = 24, VP8_BLOCKS };

/* Whole planes have the first four. Luma may instead have one of all ten for each block. */
typedef enum {
    VP8_DC,
    VP8_TM,
    VP8_VE,
    VP8_HE,
    VP8_LD,
    VP8_RD,
    VP8_VR,
    VP8_VL,
    VP8_HD,
    VP8_HU,
    VP8_MODES,
    VP8_WHOLE_MODES = VP8_LD,
    VP8_SPLIT = VP8_WHOLE_MODES,
} Vp8Mode;

typedef struct {
    uint8_t of_zero[VP8_PLANES][VP8_BANDS][VP8_CONTEXTS][VP8_NODES];
} Vp8Probabilities;

/* By the modes above and to the left. */
typedef struct {
    uint8_t of_zero[VP8_MODES][VP8_MODES][VP8_MODES - 1];
} Vp8ModeProbabilities;

/* A decision names its probability by a slot. Those below VP8_FITTED_SLOTS are set by the frame's
 * header, and begin with a Vp8Probabilities. The rest stand for constants. */
enum {
    VP8_TOKEN_SLOTS = sizeof(Vp8Probabilities),
    VP8_SEGMENT_SLOT = VP8_TOKEN_SLOTS,
    VP8_SKIP_SLOT = VP8_SEGMENT_SLOT + VP8_SEGMENTS - 1,
    VP8_FITTED_SLOTS,
};

/* Takes the decisions. The functions below are inlined into their callers, along with it. */
typedef void Vp8Sink(void *context, uint32_t slot, bool bit);

#define VP8_SPELLING PORTABLE __attribute__((always_inline))

PORTABLE uint32_t vp8_constant(uint32_t probability) {
    return VP8_FITTED_SLOTS + probability;
}

/* Section 13.3. */
PORTABLE uint32_t vp8_band(uint32_t position) {
    return UINT64_C(0x7666666665463210) >> 4 * position & 15;
}

/* The raster index of a coefficient. */
PORTABLE uint32_t vp8_zigzag(uint32_t position) {
    return UINT64_C(0xfeb7adc963258410) >> 4 * position & 15;
}

PORTABLE uint32_t vp8_tree_slot(uint32_t plane, uint32_t band, uint32_t context) {
    return ((plane * VP8_BANDS + band) * VP8_CONTEXTS + context) * VP8_NODES;
}

VP8_SPELLING bool vp8_decide(Vp8Sink *sink, void *context, uint32_t slot, bool bit) {
    sink(context, slot, bit);
    return bit;
}

/* The probabilities of a category's extra bits, from section 13.2, with the first in the low byte.
 * The last category's eleven begin with three more of 254. */
PORTABLE uint64_t vp8_extra_probabilities(uint32_t category) {
    return category == 0   ? 0x9f
           : category == 1 ? 0x91a5
           : category == 2 ? 0x8c94ad
           : category == 3 ? 0x878c9bb0
           : category == 4 ? UINT64_C(0x82868d9db4)
                           : UINT64_C(0x8182858c99b1c4e6);
}

VP8_SPELLING void vp8_spell_category(Vp8Sink *sink, void *context, uint32_t tree, uint32_t size) {
    const uint32_t category =
        (uint32_t)((size > 6) + (size > 10) + (size > 18) + (size > 34) + (size > 66));
    if (vp8_decide(sink, context, tree + 6, category > 1))
        sink(context, tree + 9 + vp8_decide(sink, context, tree + 8, category > 3), category % 2);
    else
        sink(context, tree + 7, category);
    const uint32_t extra = size - (3 + (2u << category));
    uint32_t bits = category == 5 ? 11 : category + 1;
    for (; bits > 8; bits--)
        sink(context, vp8_constant(bits == 9 ? 243 : 254), extra >> (bits - 1) & 1);
    for (uint64_t rest = vp8_extra_probabilities(category); bits-- > 0; rest >>= 8)
        sink(context, vp8_constant(rest & 255), extra >> bits & 1);
}

/* Section 13.2, but for the decision that the block goes on. */
VP8_SPELLING void vp8_spell_level(Vp8Sink *sink, void *context, uint32_t tree, int32_t level) {
    const uint32_t size = (uint32_t)(level < 0 ? -level : level);
    if (!vp8_decide(sink, context, tree + 1, size > 0))
        return;
    if (vp8_decide(sink, context, tree + 2, size > 1)) {
        if (vp8_decide(sink, context, tree + 3, size > 4))
            vp8_spell_category(sink, context, tree, size);
        else if (vp8_decide(sink, context, tree + 4, size > 2))
            sink(context, tree + 5, size > 3);
    }
    sink(context, vp8_constant(128), level < 0);
}

/* `end` follows the last level that is not 0, and `neighbours` counts the blocks above and to the
 * left that have such a level. */
VP8_SPELLING void vp8_spell_block(Vp8Sink *sink, void *context, uint32_t plane,
                                  const int16_t *levels, uint32_t end, uint32_t neighbours) {
    bool may_end = true;
    for (uint32_t at = plane == VP8_PLANE_AFTER_Y2, last = neighbours; at < VP8_COEFFICIENTS;
         at++) {
        const uint32_t tree = vp8_tree_slot(plane, vp8_band(at), last);
        if (may_end && !vp8_decide(sink, context, tree, at < end))
            return;
        const int32_t level = levels[at];
        vp8_spell_level(sink, context, tree, level);
        may_end = level != 0;
        last = (uint32_t)may_end + (level * level > 1);
    }
}

/* Section 9.3. */
VP8_SPELLING void vp8_spell_segment(Vp8Sink *sink, void *context, uint32_t segment) {
    sink(context, VP8_SEGMENT_SLOT, segment / 2);
    sink(context, VP8_SEGMENT_SLOT + 1 + segment / 2, segment % 2);
}

/* Section 11.2, as are the next two. */
VP8_SPELLING void vp8_spell_luma_mode(Vp8Sink *sink, void *context, uint32_t mode) {
    if (!vp8_decide(sink, context, vp8_constant(145), mode != VP8_SPLIT))
        return;
    if (vp8_decide(sink, context, vp8_constant(156), mode == VP8_HE || mode == VP8_TM))
        sink(context, vp8_constant(128), mode == VP8_TM);
    else
        sink(context, vp8_constant(163), mode == VP8_VE);
}

VP8_SPELLING void vp8_spell_chroma_mode(Vp8Sink *sink, void *context, uint32_t mode) {
    if (vp8_decide(sink, context, vp8_constant(142), mode != VP8_DC) &&
        vp8_decide(sink, context, vp8_constant(114), mode != VP8_VE))
        sink(context, vp8_constant(183), mode == VP8_TM);
}

VP8_SPELLING void vp8_spell_block_mode(Vp8Sink *sink, void *context, const uint8_t *tree,
                                       uint32_t mode) {
    for (uint32_t node = 0; node <= VP8_VE; node++) {
        if (!vp8_decide(sink, context, vp8_constant(tree[node]), mode != node))
            return;
    }
    if (!vp8_decide(sink, context, vp8_constant(tree[3]), mode == VP8_LD || mode >= VP8_VL)) {
        if (vp8_decide(sink, context, vp8_constant(tree[4]), mode != VP8_HE))
            sink(context, vp8_constant(tree[5]), mode == VP8_VR);
    } else if (vp8_decide(sink, context, vp8_constant(tree[6]), mode != VP8_LD) &&
               vp8_decide(sink, context, vp8_constant(tree[7]), mode != VP8_VL)) {
        sink(context, vp8_constant(tree[8]), mode == VP8_HU);
    }
}
