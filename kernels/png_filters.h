/* What PNG's row filters predict from (PNG specification, 9.2 to 9.4). */
#pragma once

#include "kernels/words.h"

enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH, ROW_FILTERS };

PORTABLE int32_t magnitude(int32_t value) {
    return value < 0 ? -value : value;
}

PORTABLE int32_t predict_paeth(int32_t left, int32_t above, int32_t corner) {
    const int32_t from_left = magnitude(above - corner), from_above = magnitude(left - corner);
    const int32_t from_corner = magnitude(left + above - 2 * corner);
    const int32_t other = from_above <= from_corner ? above : corner;
    return from_left <= from_above && from_left <= from_corner ? left : other;
}
