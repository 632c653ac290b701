/* Swaps the rows and columns of a small square of samples, in vector registers. */
#pragma once

#include "base/numbers.h"

#include <string.h>

enum { SQUARE_BYTES = 16 };

typedef uint8_t SquareRow __attribute__((vector_size(SQUARE_BYTES)));

/* GCC before 12 lacks the builtin that Clang has. */
#ifdef __clang__
#define SHUFFLE(one, other, ...) __builtin_shufflevector(one, other, __VA_ARGS__)
#else
#define SHUFFLE(one, other, ...) __builtin_shuffle(one, other, (SquareRow){__VA_ARGS__})
#endif

static inline int32_t square_side(int32_t sample_bytes) {
    return SQUARE_BYTES / sample_bytes;
}

/* Alternates the samples of two rows, which fills two others. */
static inline void zip_rows(SquareRow one, SquareRow other, int32_t sample_bytes, SquareRow *two) {
    if (sample_bytes == 1) {
        two[0] = SHUFFLE(one, other, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        two[1] = SHUFFLE(one, other, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else {
        two[0] = SHUFFLE(one, other, 0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
        two[1] = SHUFFLE(one, other, 8, 9, 24, 25, 10, 11, 26, 27, 12, 13, 28, 29, 14, 15, 30, 31);
    }
}

/* Reads only `source_rows` rows, and repeats the last. Steps are in bytes, and may be negative.
 * `sample_bytes` must be a constant, or the square does not stay in registers. */
static inline void transpose_square(const uint8_t *source, ptrdiff_t source_step,
                                    int32_t source_rows, uint8_t *target, ptrdiff_t target_step,
                                    int32_t sample_bytes) {
    const int32_t side = square_side(sample_bytes), rounds = sample_bytes == 1 ? 4 : 3;
    SquareRow rows[2][SQUARE_BYTES];
#pragma GCC unroll 16
    for (int32_t row = 0; row < side; row++)
        memcpy(&rows[0][row], source + (row < source_rows ? row : source_rows - 1) * source_step,
               SQUARE_BYTES);
#pragma GCC unroll 4
    for (int32_t round = 0; round < rounds; round++) {
        const SquareRow *before = rows[round % 2];
#pragma GCC unroll 8
        for (ptrdiff_t row = 0; row < side / 2; row++)
            zip_rows(before[row], before[row + side / 2], sample_bytes,
                     &rows[1 - round % 2][2 * row]);
    }
#pragma GCC unroll 16
    for (int32_t row = 0; row < side; row++)
        memcpy(target + row * target_step, &rows[rounds % 2][row], SQUARE_BYTES);
}
