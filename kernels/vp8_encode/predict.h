/* Intra prediction (RFC 6386, section 12), in forms that let each thread try another mode without
 * taking another branch. */
#pragma once

#include "kernels/vp8_encode/transform.h"

enum {
    PLANE_COUNT = 3,
    BORDER = 4, /* only its last column is used, but it aligns the rest */
    SURROUND_STRIDE = BORDER + VP8_MACROBLOCK_SIDE + BLOCK_SIDE,
    EDGE_SAMPLES = 13,
    TAP_KINDS = 4,
};

/* A macroblock's reconstruction of one plane, with what lies above, to the left, and above right.
 */
typedef struct __attribute__((aligned(4))) {
    uint8_t samples[(1 + VP8_MACROBLOCK_SIDE) * SURROUND_STRIDE];
} Surround;

typedef struct {
    uint32_t plane;
    int32_t x, y; /* in samples */
} BlockPlace;

PORTABLE BlockPlace place_of(uint32_t block) {
    const bool is_luma = block < VP8_LUMA_BLOCKS;
    BlockPlace place = {is_luma ? 0 : block / 4 - 3,
                        (int32_t)(is_luma ? block % 4 : block % 2) * BLOCK_SIDE,
                        (int32_t)(is_luma ? block / 4 : block / 2 % 2) * BLOCK_SIDE};
    return place;
}

PORTABLE uint8_t *sample_at(Surround *surround, int32_t x, int32_t y) {
    return surround->samples + (1 + y) * SURROUND_STRIDE + BORDER + x;
}

/* The sides that lie in the picture count. */
PORTABLE uint8_t border_mean(Surround *surround, int32_t side, bool has_above, bool has_left) {
    uint32_t above = 0, left = 0;
    for (int32_t at = 0; at < side; at++) {
        above += *sample_at(surround, at, -1);
        left += *sample_at(surround, -1, at);
    }
    const uint32_t sum = (has_above ? above : left) + (has_left ? left : above);
    const uint32_t mean = (sum + (uint32_t)side) >> (side == VP8_MACROBLOCK_SIDE ? 5 : 4);
    return (uint8_t)(has_above || has_left ? mean : 128);
}

/* A block of a plane that is predicted as a whole. */
SPECIALISED Pixels predict_whole(Surround *surround, BlockPlace place, uint32_t mode,
                                 int32_t mean) {
    const bool uses_left = mode == VP8_TM || mode == VP8_HE;
    const uint32_t above =
        mode == VP8_TM || mode == VP8_VE ? *(const AnyWord *)sample_at(surround, place.x, -1) : 0;
    const int32_t constant = mode == VP8_DC   ? mean
                             : mode == VP8_TM ? -*sample_at(surround, -1, -1)
                                              : 0;
    Pixels pixels;
    UNROLLED
    for (int32_t row = 0; row < BLOCK_SIDE; row++) {
        const int32_t base = constant + uses_left * *sample_at(surround, -1, place.y + row);
        int32_t samples[BLOCK_SIDE];
        UNROLLED
        for (int32_t column = 0; column < BLOCK_SIDE; column++)
            samples[column] = add_weighted_byte(base, above, column, 1);
        pixels.words[row] = pack_clamped(samples);
    }
    return pixels;
}

/* Every value that the ten modes of one block use. The edge runs up the left side, through the
 * corner and along the top. Word N has the mean of its samples N-1 and N, its three-tap mean around
 * N, pixel N of VP8_TM, and the value of VP8_DC. */
typedef struct {
    uint32_t words[VP8_COEFFICIENTS];
} Taps;

PORTABLE uint32_t edge_sample(const uint8_t *origin, int32_t index) {
    const int32_t at = clamp32(index, 0, EDGE_SAMPLES - 1) - BLOCK_SIDE;
    return origin[at < 0 ? (-at - 1) * SURROUND_STRIDE - 1 : at - 1 - SURROUND_STRIDE];
}

/* `origin` is the block's first sample. */
SPECIALISED uint32_t tap_word(const uint8_t *origin, int32_t index) {
    const uint32_t before = edge_sample(origin, index - 1), own = edge_sample(origin, index);
    uint32_t sum = dot_bytes(*(const AnyWord *)(origin - SURROUND_STRIDE), 0x01010101, 4);
    UNROLLED
    for (int32_t row = 0; row < BLOCK_SIDE; row++)
        sum += origin[row * SURROUND_STRIDE - 1];
    const int32_t gradient = origin[index / 4 * SURROUND_STRIDE - 1] +
                             origin[index % 4 - SURROUND_STRIDE] - origin[-SURROUND_STRIDE - 1];
    const uint32_t values[TAP_KINDS] = {
        (before + own + 1) >> 1, (before + 2 * own + edge_sample(origin, index + 1) + 2) >> 2,
        (uint32_t)clamp32(gradient, 0, 255), sum >> 3};
    return pack_low_bytes(values);
}

#define TWO(index) (TAP_KINDS * (index))
#define THREE(index) (TAP_KINDS * (index) + 1)
#define TM(index) (TAP_KINDS * (index) + 2)
#define TAP_ROW(first, second, third, fourth)                                                      \
    ((first) | (second) << 8 | (third) << 16 | (fourth) << 24)
#define RISING(kind, index)                                                                        \
    TAP_ROW(kind(index), kind((index) + 1), kind((index) + 2), kind((index) + 3))
#define LEVEL(tap) TAP_ROW(tap, tap, tap, tap)

/* For each pixel, its byte of Taps. */
PORTABLE Pixels taps_of_mode(uint32_t mode) {
    const Pixels modes[VP8_MODES] = {
        {{LEVEL(3), LEVEL(3), LEVEL(3), LEVEL(3)}},
        {{RISING(TM, 0), RISING(TM, 4), RISING(TM, 8), RISING(TM, 12)}},
        {{RISING(THREE, 5), RISING(THREE, 5), RISING(THREE, 5), RISING(THREE, 5)}},
        {{LEVEL(THREE(3)), LEVEL(THREE(2)), LEVEL(THREE(1)), LEVEL(THREE(0))}},
        {{RISING(THREE, 6), RISING(THREE, 7), RISING(THREE, 8), RISING(THREE, 9)}},
        {{RISING(THREE, 4), RISING(THREE, 3), RISING(THREE, 2), RISING(THREE, 1)}},
        {{RISING(TWO, 5), RISING(THREE, 4), TAP_ROW(THREE(3), TWO(5), TWO(6), TWO(7)),
          TAP_ROW(THREE(2), THREE(4), THREE(5), THREE(6))}},
        {{RISING(TWO, 6), RISING(THREE, 6), TAP_ROW(TWO(7), TWO(8), TWO(9), THREE(10)),
          TAP_ROW(THREE(7), THREE(8), THREE(9), THREE(11))}},
        {{TAP_ROW(TWO(4), THREE(4), THREE(5), THREE(6)),
          TAP_ROW(TWO(3), THREE(3), TWO(4), THREE(4)), TAP_ROW(TWO(2), THREE(2), TWO(3), THREE(3)),
          TAP_ROW(TWO(1), THREE(1), TWO(2), THREE(2))}},
        {{TAP_ROW(TWO(3), THREE(2), TWO(2), THREE(1)), TAP_ROW(TWO(2), THREE(1), TWO(1), THREE(0)),
          TAP_ROW(TWO(1), THREE(0), TWO(0), TWO(0)), LEVEL(TWO(0))}},
    };
    Pixels taps = modes[0];
    UNROLLED
    for (uint32_t other = 1; other < VP8_MODES; other++) {
        if (other == mode)
            taps = modes[other];
    }
    return taps;
}

#undef TWO
#undef THREE
#undef TM
#undef TAP_ROW
#undef RISING
#undef LEVEL

SPECIALISED Pixels predict_block(const Taps *taps, const Pixels *mode) {
    Pixels pixels;
    UNROLLED
    for (int row = 0; row < BLOCK_SIDE; row++) {
        uint32_t samples[BLOCK_SIDE];
        UNROLLED
        for (int32_t column = 0; column < BLOCK_SIDE; column++)
            samples[column] = ((const uint8_t *)taps)[pick_byte(mode->words[row], column)];
        pixels.words[row] = pack_low_bytes(samples);
    }
    return pixels;
}
