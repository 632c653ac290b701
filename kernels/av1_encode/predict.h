/* Intra prediction (section 7.11.2), without filtered edges. */
#pragma once

#include "kernels/av1_encode/searcher.h"
#include "kernels/av1_encode/transform.h"
#include "kernels/png_filters.h"

enum { QUAD = 4 };

/* `position` is in 64ths of a sample from the corner, along the edge in the direction `way`. */
PORTABLE int32_t sample_along(const uint8_t *edge, int32_t way, int32_t position, int32_t last) {
    const int32_t place = position >> 6, share = position >> 1 & 31;
    const int32_t near = edge[way * lesser(place, last)], far = edge[way * lesser(place + 1, last)];
    return near + (((far - near) * share + 16) >> 5);
}

SPECIALISED void predict_directional(const Av1Prices *prices, const uint8_t *edge, int32_t size,
                                     int32_t angle, int32_t left, int32_t y, int32_t *quad) {
    const int32_t across = angle < 90                  ? prices->slopes[angle]
                           : angle > 90 && angle < 180 ? -prices->slopes[180 - angle]
                                                       : 0;
    const int32_t down = angle > 180                 ? prices->slopes[270 - angle]
                         : angle > 90 && angle < 180 ? -prices->slopes[angle - 90]
                                                     : 0;
    EACH_INDEX (column, QUAD) {
        const int32_t x = left + column, above = 64 * (x + 1) + (y + 1) * across;
        const bool is_above = angle < 180 && above >= 0;
        quad[column] = sample_along(edge, is_above ? 1 : -1,
                                    is_above ? above : 64 * (y + 1) + (x + 1) * down, 2 << size);
    }
}

/* Four samples of a row, by one of luma's modes. */
SPECIALISED void predict_from_edge(const Av1Prices *prices, const uint8_t *edge, int32_t dc,
                                   int32_t size, int32_t mode, int32_t left, int32_t y,
                                   int32_t *quad) {
    const int32_t side = 1 << size;
    if (av1_is_directional(mode)) {
        predict_directional(prices, edge, size, av1_angle(mode), left, y, quad);
    } else if (mode == AV1_DC) {
        EACH_INDEX (column, QUAD)
            quad[column] = dc;
    } else if (mode == AV1_PAETH) {
        EACH_INDEX (column, QUAD)
            quad[column] = predict_paeth(edge[-1 - y], edge[1 + left + column], edge[0]);
    } else {
        const uint8_t *weights = prices->smooth_weights + side;
        const int32_t bottom = edge[-side], right = edge[side], beside = edge[-1 - y];
        const int32_t vertical = mode == AV1_SMOOTH ? 1 : mode == AV1_SMOOTH_VERTICAL ? 2 : 0;
        EACH_INDEX (column, QUAD) {
            const int32_t down = 256 * bottom + weights[y] * (edge[1 + left + column] - bottom);
            const int32_t across = 256 * right + weights[left + column] * (beside - right);
            quad[column] = rounded_shift(vertical * down + (2 - vertical) * across, 9);
        }
    }
}

SPECIALISED void predict_quad(Searcher *room, int32_t block, int32_t size, int32_t mode,
                              int32_t cfl_alpha, int32_t left, int32_t y, int32_t *quad) {
    const int32_t dc = room->blocks[block].dc;
    if (mode != AV1_FROM_LUMA) {
        predict_from_edge(&room->prices, edge_of(room, block, size), dc, size, mode, left, y, quad);
        return;
    }
    EACH_INDEX (column, QUAD) {
        const int32_t product = cfl_alpha * room->luma[(y << size) + left + column];
        quad[column] = clamp32(dc + rounded_shift(product - (product < 0), 6), 0, 255);
    }
}

SPECIALISED void subtract_quad(Searcher *room, int32_t block, int32_t size, int32_t mode,
                               int32_t cfl_alpha, int32_t left, int32_t y, int32_t *quad) {
    const uint32_t source =
        *(const AnyWord *)&room->sources[(((block << size) + y) << size) + left];
    predict_quad(room, block, size, mode, cfl_alpha, left, y, quad);
    EACH_INDEX (column, QUAD)
        quad[column] = pick_byte(source, column) - quad[column];
}
