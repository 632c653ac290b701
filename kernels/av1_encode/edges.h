/* The samples around a block, from which it is predicted (section 7.11.2). An edge has the column
 * to the left from the bottom up, the corner, and the row above. */
#pragma once

#include "kernels/av1_encode/scratch.h"

/* In the plane's own samples: where the block starts, and where what is decoded before it ends. */
typedef struct {
    int32_t left, top, right, bottom;
    bool has_above, has_left;
} Reach;

/* Whether the cell at an offset from a block's first one comes before that (section 5.11.35). */
PORTABLE bool comes_earlier(Spot spot, int32_t across, int32_t down) {
    const int32_t x = spot.x % CELLS_ABREAST + across, y = spot.y % CELLS_ABREAST + down;
    return y < 0 || (y < CELLS_ABREAST &&
                     (x < 0 || (x < CELLS_ABREAST && order_of(x, y) < order_of(spot.x, spot.y))));
}

/* Of a block whose cells have 2 to the power of `bits` samples a side. */
PORTABLE Reach reach_of_block(const Av1Tile *tile, Spot spot, int32_t cells, int32_t bits) {
    const Reach reach = {
        spot.x << bits,
        spot.y << bits,
        lesser(spot.x + (cells << comes_earlier(spot, cells, -1)), tile->right) << bits,
        lesser(spot.y + (cells << comes_earlier(spot, -1, cells)), tile->bottom) << bits,
        spot.y > tile->top,
        spot.x > tile->left};
    return reach;
}

/* `place` counts from the corner, and is negative down the left. */
PORTABLE uint8_t edge_sample(const Av1Scratch *scratch, int32_t plane, Reach reach, int32_t place) {
    if (!reach.has_above && !reach.has_left)
        return (uint8_t)(128 + (place < 0) - (place > 0));
    int32_t x = reach.left - reach.has_left, y = reach.top - reach.has_above;
    if (place > 0 && reach.has_above)
        x = lesser(reach.left + place, reach.right) - 1;
    else if (place < 0 && reach.has_left)
        y = lesser(reach.top - place, reach.bottom) - 1;
    else if (place != 0)
        x = reach.left - (place > 0), y = reach.top - (place < 0);
    return *sample_in(scratch, plane, x, y);
}

/* `edge` points to the corner. */
PORTABLE int32_t mean_of_edge(const uint8_t *edge, int32_t size, int32_t has_above,
                              int32_t has_left) {
    int32_t sum = 0;
    for (int32_t place = 1; place <= 1 << size; place++)
        sum += has_above * edge[place] + has_left * edge[-place];
    const int32_t bits = size + has_above + has_left - 1;
    return has_above || has_left ? (sum + (1 << bits >> 1)) >> bits : 128;
}
