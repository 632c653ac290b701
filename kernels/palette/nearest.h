/* The search for the nearest of a palette's colours, by trying them all. Colours are compared
 * premultiplied, and a difference of luma counts for most. */
#pragma once

#include "image/palette.h"
#include "kernels/block.h"

#include <assert.h>

enum { PALETTE_THREADS = PALETTE_MAX_COLOURS, COLOUR_CHANNELS = 4, ALPHA_CHANNEL = 3 };
/* A search takes this many entries at a time. */
enum { SEARCH_STRIDE = 16 };
/* The metric's squared length of opaque white, over 255 squared. */
enum { METRIC_WEIGHT = 64 };
/* More than the key of any distance between opaque colours. */
enum { KEY_PENALTY = 1000000000 };
static_assert((int64_t)METRIC_WEIGHT * UINT8_MAX * UINT8_MAX * PALETTE_MAX_COLOURS + KEY_PENALTY <
                  INT32_MAX - PALETTE_MAX_COLOURS,
              "keys have 31 bits");

typedef struct {
    int32_t channels[COLOUR_CHANNELS];
} Colour;

/* An entry's key for a colour is its base plus their dot product: the squared distance, less what
 * all entries share, above the entry's index. */
typedef struct __attribute__((aligned(64))) {
    int32_t bases[2][PALETTE_MAX_COLOURS]; /* by whether the colour is opaque, and must stay so */
    int32_t factors[COLOUR_CHANNELS][PALETTE_MAX_COLOURS];
    uint32_t colours[PALETTE_MAX_COLOURS];
} Nearest;

PORTABLE Colour colour_unpack(uint32_t packed) {
    Colour colour;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        colour.channels[channel] = (int32_t)colour_channel(packed, channel);
    return colour;
}

PORTABLE uint32_t colour_pack(Colour colour) {
    uint32_t packed = 0;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        packed |= (uint32_t)clamp32(colour.channels[channel], 0, UINT8_MAX) << 8 * channel;
    return packed;
}

PORTABLE Colour colour_difference(uint32_t one, uint32_t other) {
    Colour difference;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        difference.channels[channel] =
            (int32_t)colour_channel(one, channel) - (int32_t)colour_channel(other, channel);
    return difference;
}

/* The metric's matrix times a colour. Its entries add up to METRIC_WEIGHT. */
PORTABLE Colour colour_weigh(Colour colour) {
    const int32_t *channels = colour.channels;
    const int32_t luma = 2 * channels[0] + 3 * channels[1] + channels[2];
    const Colour weighed = {{2 * luma + 3 * channels[0], 3 * luma + 4 * channels[1],
                             luma + 3 * channels[2], 18 * channels[3]}};
    return weighed;
}

PORTABLE int32_t colour_product(Colour one, Colour other) {
    const Colour weighed = colour_weigh(other);
    int32_t sum = 0;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        sum += one.channels[channel] * weighed.channels[channel];
    return sum;
}

PORTABLE int32_t colour_distance(uint32_t one, uint32_t other) {
    const Colour difference = colour_difference(one, other);
    return colour_product(difference, difference);
}

PORTABLE bool colour_is_opaque(uint32_t colour) {
    return colour_channel(colour, ALPHA_CHANNEL) == UINT8_MAX;
}

PORTABLE uint32_t colour_premultiply(uint32_t straight) {
    if (colour_is_opaque(straight))
        return straight;
    Colour colour = colour_unpack(straight);
    UNROLLED
    for (uint32_t channel = 0; channel < ALPHA_CHANNEL; channel++)
        colour.channels[channel] =
            (colour.channels[channel] * colour.channels[ALPHA_CHANNEL] + UINT8_MAX / 2) / UINT8_MAX;
    return colour_pack(colour);
}

/* Straight, and 0 if it is transparent. */
PORTABLE uint32_t colour_at(const Image *image, const Indexing *indexing, int32_t x, int32_t y) {
    const uint8_t *first = image_row(image, 0, y) + x;
    const size_t step = image->channels >= 3 ? image->plane_bytes : 0;
    uint32_t alpha = image_has_alpha(image)
                         ? first[(size_t)(image->channels - 1) * image->plane_bytes]
                         : UINT8_MAX;
    if (indexing->has_binary_alpha)
        alpha = alpha > UINT8_MAX / 2 ? UINT8_MAX : 0;
    const uint32_t red = first[0], green = first[step], blue = first[2 * step];
    return alpha == 0 ? 0 : red | green << 8 | blue << 16 | alpha << 24;
}

/* Every entry must be set. `colour` is premultiplied. If it `separates`, other colours avoid an
 * opaque entry too. */
PORTABLE void nearest_set(Nearest *nearest, uint32_t index, uint32_t colour, bool is_used,
                          bool separates) {
    const Colour unpacked = colour_unpack(is_used ? colour : 0), weighed = colour_weigh(unpacked);
    const int32_t base = colour_product(unpacked, unpacked) * PALETTE_MAX_COLOURS + (int32_t)index;
    nearest->colours[index] = colour;
    nearest->bases[false][index] =
        is_used ? base + (separates && colour_is_opaque(colour) ? (int32_t)KEY_PENALTY : 0)
                : INT32_MAX;
    nearest->bases[true][index] =
        is_used ? base + (colour_is_opaque(colour) ? 0 : (int32_t)KEY_PENALTY) : INT32_MAX;
    UNROLLED
    for (uint32_t channel = 0; channel < COLOUR_CHANNELS; channel++)
        nearest->factors[channel][index] = -2 * PALETTE_MAX_COLOURS * weighed.channels[channel];
}

/* Among the first `count`. If `excludes`, that is not `excluded`, and there must be another. */
SPECIALISED uint32_t nearest_find(const Nearest *nearest, uint32_t count, uint32_t packed,
                                  bool stays_opaque, bool excludes, uint32_t excluded) {
    const Colour colour = colour_unpack(packed);
    const int32_t *bases = nearest->bases[stays_opaque];
    const uint32_t end = (count + SEARCH_STRIDE - 1) / SEARCH_STRIDE * SEARCH_STRIDE;
    int32_t best = INT32_MAX;
#ifdef __CUDA_ARCH__
#pragma unroll SEARCH_STRIDE
#endif
    for (uint32_t index = 0; index < end; index++) {
        int32_t key = bases[index] + colour.channels[0] * nearest->factors[0][index] +
                      colour.channels[1] * nearest->factors[1][index] +
                      colour.channels[2] * nearest->factors[2][index] +
                      colour.channels[3] * nearest->factors[3][index];
        key = excludes && index == excluded ? INT32_MAX : key;
        best = key < best ? key : best;
    }
    return (uint32_t)best % PALETTE_MAX_COLOURS;
}
