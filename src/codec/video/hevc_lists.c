#include "codec/video/hevc_lists.h"

enum { FLAT = 16, INTRA_MATRICES = 3, FIRST_SIZE_WITH_DC = 2 };

/* ITU-T H.265, table 7-6. The lists for inter prediction are read, but no IDR picture uses them. */
static const uint8_t DEFAULT_INTRA[HEVC_LIST_LENGTH] = {
    16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 17, 16, 17, 16, 17, 18, 17, 18, 18, 17, 18, 21,
    19, 20, 21, 20, 19, 21, 24, 22, 22, 24, 24, 22, 22, 24, 25, 25, 27, 30, 27, 25, 25, 29,
    31, 35, 35, 31, 29, 36, 41, 44, 41, 36, 47, 54, 54, 47, 65, 70, 65, 88, 88, 115};

static void set_default(HevcScalingLists *lists, int32_t size, int32_t matrix) {
    if (size > 0 && matrix < INTRA_MATRICES)
        memcpy(lists->factors[size][matrix], DEFAULT_INTRA, HEVC_LIST_LENGTH);
    else
        memset(lists->factors[size][matrix], FLAT, HEVC_LIST_LENGTH);
    lists->dc[size][matrix] = FLAT;
}

void hevc_default_lists(HevcScalingLists *lists) {
    for (int32_t size = 0; size < HEVC_LIST_SIZES; size++) {
        for (int32_t matrix = 0; matrix < HEVC_LIST_MATRICES; matrix++)
            set_default(lists, size, matrix);
    }
}

static void read_factors(NalReader *reader, HevcScalingLists *lists, int32_t size, int32_t matrix) {
    uint8_t factor = 8;
    if (size >= FIRST_SIZE_WITH_DC)
        factor = lists->dc[size][matrix] = (uint8_t)(8 + nal_signed(reader, -7, 247));
    for (int32_t index = 0; index < (size == 0 ? 16 : HEVC_LIST_LENGTH); index++) {
        factor = (uint8_t)(factor + nal_signed(reader, INT8_MIN, INT8_MAX));
        nal_require(reader, factor > 0);
        lists->factors[size][matrix][index] = factor;
    }
}

/* 7.3.4 */
void hevc_read_lists(NalReader *reader, HevcScalingLists *lists) {
    for (int32_t size = 0; size < HEVC_LIST_SIZES; size++) {
        const int32_t step = size == HEVC_LIST_SIZES - 1 ? INTRA_MATRICES : 1;
        for (int32_t matrix = 0; matrix < HEVC_LIST_MATRICES; matrix += step) {
            if (nal_flag(reader)) {
                read_factors(reader, lists, size, matrix);
                continue;
            }
            const int32_t source = matrix - step * nal_unsigned(reader, matrix / step);
            if (source == matrix) {
                set_default(lists, size, matrix);
            } else {
                memcpy(lists->factors[size][matrix], lists->factors[size][source],
                       HEVC_LIST_LENGTH);
                lists->dc[size][matrix] = lists->dc[size][source];
            }
        }
    }
}
