/* The median of small windows, a vector of pixels at a time. `bytes` is the size of a sample, and
 * must be a constant, so that the vectors' lanes are no wider. */
#pragma once

#include "cpu/lines.h"

/* A row is filtered in runs of this many bytes. The excess falls in the row's padding. */
enum { RUN_BYTES = IMAGE_ROW_ALIGNMENT };

/* Beyond this radius, histograms are faster. */
enum { SMALL_MAX_RADIUS = 5, SMALL_MAX_SIDE = 2 * SMALL_MAX_RADIUS + 1 };

typedef union {
    uint8_t narrow[RUN_BYTES];
    uint16_t wide[RUN_BYTES / 2];
} Run;

static inline void set_sample(void *samples, int32_t bytes, int32_t index, int32_t value) {
    if (bytes == 1)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else
        ((uint16_t *)samples)[index] = (uint16_t)value;
}

typedef struct {
    int32_t low, middle, high;
} Three;

static inline int32_t middle_of(int32_t first, int32_t second, int32_t third) {
    return larger(lesser(first, second), lesser(larger(first, second), third));
}

static inline Three sorted_three(const uint8_t *row, int32_t bytes, int32_t x) {
    int32_t first = sample_at(row, bytes, x), second = sample_at(row, bytes, x + 1);
    int32_t third = sample_at(row, bytes, x + 2);
    return (Three){lesser(lesser(first, second), third), middle_of(first, second, third),
                   larger(larger(first, second), third)};
}

/* `corner` is the first window's top left sample. */
static inline void median_of_nine(const uint8_t *restrict corner, size_t row_bytes, int32_t bytes,
                                  uint8_t *restrict medians) {
    for (int32_t x = 0; x < RUN_BYTES / bytes; x++) {
        Three top = sorted_three(corner, bytes, x);
        Three centre = sorted_three(corner + row_bytes, bytes, x);
        Three bottom = sorted_three(corner + 2 * row_bytes, bytes, x);
        set_sample(medians, bytes, x,
                   middle_of(larger(larger(top.low, centre.low), bottom.low),
                             middle_of(top.middle, centre.middle, bottom.middle),
                             lesser(lesser(top.high, centre.high), bottom.high)));
    }
}

static inline void count_reached(const uint8_t *restrict samples, const Run *restrict guesses,
                                 int32_t bytes, Run *restrict counts) {
    for (int32_t x = 0; x < RUN_BYTES / bytes; x++) {
        bool reached = sample_at(samples, bytes, x) >= sample_at(guesses, bytes, x);
        set_sample(counts, bytes, x, sample_at(counts, bytes, x) + reached);
    }
}

/* Finds the median from its top bit down: a bit stays if most samples still reach the guess. */
static inline void median_by_guessing(const uint8_t *corner, const size_t *offsets, int32_t bytes,
                                      int32_t radius, uint8_t *medians) {
    const int32_t rank = (uint8_t)median_rank(radius);
    Run guesses = {0};
    for (int32_t bit = 1 << (8 * bytes - 1); bit > 0; bit /= 2) {
        Run counts = {0};
        for (int32_t x = 0; x < RUN_BYTES / bytes; x++)
            set_sample(&guesses, bytes, x, sample_at(&guesses, bytes, x) | bit);
        for (int32_t index = 0; index <= 2 * rank; index++)
            count_reached(corner + offsets[index], &guesses, bytes, &counts);
        for (int32_t x = 0; x < RUN_BYTES / bytes; x++) {
            int32_t excess = sample_at(&counts, bytes, x) > rank ? 0 : bit;
            set_sample(&guesses, bytes, x, sample_at(&guesses, bytes, x) ^ excess);
        }
    }
    memcpy(medians, &guesses, RUN_BYTES);
}

/* `region` is the samples under `target`, with their halo. */
static inline void filter_small(const Image *region, const Image *target, int32_t bytes,
                                int32_t radius) {
    const size_t side = 2 * (size_t)radius + 1;
    size_t offsets[SMALL_MAX_SIDE * SMALL_MAX_SIDE]; /* of a window's samples from its corner */
    for (size_t index = 0; index < side * side; index++)
        offsets[index] = index / side * region->row_bytes + index % side * (size_t)bytes;
    for (int32_t y = 0; y < target->height; y++) {
        const uint8_t *corner = image_row(region, 0, y);
        uint8_t *medians = image_row(target, 0, y);
        for (int32_t offset = 0; offset < target->width * bytes; offset += RUN_BYTES) {
            if (radius == 1)
                median_of_nine(corner + offset, region->row_bytes, bytes, medians + offset);
            else
                median_by_guessing(corner + offset, offsets, bytes, radius, medians + offset);
        }
    }
}
