/* Two primitives on planes of 8 bits. The first chooses a Palette, which is its target's bytes. The
 * second takes that as its operand, and makes a plane of indices. */
#pragma once

#include "image/image.h"

enum { PALETTE_MAX_COLOURS = 256 };

typedef struct {
    uint32_t count;
    uint32_t is_exact; /* it has every colour of the image; all that is transparent counts as one */
    /* Straight RGBA, with red in the lowest byte. Those that a step chose are in ascending order.
     */
    uint32_t colours[PALETTE_MAX_COLOURS];
} Palette;

/* The parameters of both. */
typedef struct {
    uint32_t most_colours; /* from 2 */
    bool only_exact;       /* otherwise there is no palette, and there are no indices */
    /* As in GIF, pixels become opaque or transparent. An image with alpha then keeps an index free
     * for transparency, unless it needs all of them to be exact. */
    bool has_binary_alpha;
} Indexing;

PORTABLE uint32_t colour_channel(uint32_t colour, uint32_t channel) {
    return colour >> 8 * channel & 0xff;
}

/* The fewest bits, from 1, that can tell so many colours apart. */
PORTABLE int32_t palette_bits(uint32_t count) {
    int32_t bits = 1;
    while (1u << bits < count)
        bits++;
    return bits;
}
