/* Moves parts of rows between images and lines of 32-bit values. All of it is inline, so that it
 * is vectorised for the instruction set of its caller. */
#pragma once

#include "cpu/primitive.h"

/* Lines are rounded up to this many values, which spares vector loops their scalar tails. */
enum { LINE_STEP = 32, CACHE_LINE = 64, PREFETCH_ROWS = 4 };

static inline int32_t round_up(int32_t value, int32_t step) {
    return divide_up(value, step) * step;
}

static inline uint8_t *sample_address(const Image *image, int32_t plane, int32_t x, int32_t y) {
    return image_row(image, plane, y) + (ptrdiff_t)x * bytes_of_type(image->type);
}

static inline int32_t sample_at(const void *samples, int32_t sample_bytes, int32_t index) {
    return sample_bytes == 1   ? ((const uint8_t *)samples)[index]
           : sample_bytes == 2 ? ((const uint16_t *)samples)[index]
                               : ((const int32_t *)samples)[index];
}

static inline void line_fill(int32_t *values, int32_t count, int32_t value) {
    for (int32_t x = 0; x < count; x++)
        values[x] = value;
}

static inline void line_load(const void *restrict samples, int32_t sample_bytes,
                             int32_t *restrict values, int32_t count) {
    for (int32_t x = 0; x < count; x++)
        values[x] = sample_at(samples, sample_bytes, x);
}

static inline int32_t larger(int32_t first, int32_t second) {
    return first > second ? first : second;
}

/* In this form GCC uses vector minimum and maximum, not slower masks. */
static inline int32_t clip(int32_t value, int32_t low, int32_t high) {
    return lesser(larger(value, low), high);
}

/* Clips to the range of 1- and 2-byte samples. */
static inline void line_store(const int32_t *restrict values, void *restrict samples,
                              int32_t sample_bytes, int32_t count) {
    if (sample_bytes == 1) {
        for (int32_t x = 0; x < count; x++)
            ((uint8_t *)samples)[x] = (uint8_t)clip(values[x], 0, UINT8_MAX);
    } else if (sample_bytes == 2) {
        for (int32_t x = 0; x < count; x++)
            ((uint16_t *)samples)[x] = (uint16_t)clip(values[x], 0, UINT16_MAX);
    } else {
        memcpy(samples, values, (size_t)count * sizeof *values);
    }
}

/* A tile's rows are too short and too far apart for the processor to foresee. */
static inline void prefetch_below(const Image *image, int32_t plane, int32_t x, int32_t y,
                                  int32_t count) {
    if (y + PREFETCH_ROWS >= image->height)
        return;
    const uint8_t *start = sample_address(image, plane, x, y + PREFETCH_ROWS);
    for (int32_t offset = 0; offset < count * bytes_of_type(image->type); offset += CACHE_LINE)
        __builtin_prefetch(start + offset);
}

/* A tile's width in whole blocks. The excess falls in the row's padding. */
static inline int32_t tile_padded_width(Tile tile) {
    return round_up(tile.width, TAPS_BLOCK);
}

static inline void tile_store_row(const Image *image, Tile tile, int32_t row,
                                  const int32_t *values) {
    int32_t count = tile_padded_width(tile);
    prefetch_below(image, tile.plane, tile.x, tile.y + row, count);
    line_store(values, sample_address(image, tile.plane, tile.x, tile.y + row),
               bytes_of_type(image->type), count);
}

/* For FINISH_SHARPEN: turns the blurred values among the buffers' results into sharpened ones. */
static inline void tile_sharpen_row(const Step *step, Tile tile, int32_t row, Buffers *buffers) {
    int32_t amount = step->separable.amount, threshold = step->separable.threshold;
    line_load(sample_address(&step->source, tile.plane, tile.x, tile.y + row),
              bytes_of_type(step->source.type), buffers->values, tile.width);
    for (int32_t x = 0; x < tile.width; x++)
        buffers->results[x] =
            finish_sharpen(buffers->values[x], buffers->results[x], amount, threshold);
}

/* A range of columns of one plane, which may reach beyond its edges. */
typedef struct {
    const Image *image;
    int32_t plane, first, count;
    int32_t inside, inside_end; /* the positions in the range that are in the image */
    Border border;
    int32_t fill;           /* for BORDER_CONSTANT */
    const int32_t *columns; /* what each position outside stands for */
} Span;

/* The span is valid until the next one is made on the same buffers. */
static inline Span span_new(const Image *image, int32_t plane, int32_t first, int32_t count,
                            Border border, Buffers *buffers) {
    int32_t inside = clamp32(-first, 0, count);
    int32_t inside_end = clamp32(image->width - first, inside, count);
    for (int32_t x = 0; x < inside; x++)
        buffers->columns[x] = border_index(border, first + x, image->width);
    for (int32_t x = inside_end; x < count; x++)
        buffers->columns[x] = border_index(border, first + x, image->width);
    return (Span){image, plane, first, count, inside, inside_end, border, 0, buffers->columns};
}

static inline void span_read_outside(const Span *span, const uint8_t *row, int32_t start,
                                     int32_t end, int32_t *restrict values) {
    int32_t sample_bytes = bytes_of_type(span->image->type);
    if (start == end)
        return;
    if (span->border == BORDER_CONSTANT) {
        line_fill(values + start, end - start, span->fill);
    } else if (span->border == BORDER_NEAREST) {
        line_fill(values + start, end - start, sample_at(row, sample_bytes, span->columns[start]));
    } else {
        for (int32_t x = start; x < end; x++)
            values[x] = sample_at(row, sample_bytes, span->columns[x]);
    }
}

/* `y` may be outside the image too. */
static inline void span_read(const Span *span, int32_t y, int32_t *values) {
    const Image *image = span->image;
    int32_t source_y = border_index(span->border, y, image->height);
    if (source_y < 0) {
        line_fill(values, span->count, span->fill);
        return;
    }
    int32_t x = span->first + span->inside, count = span->inside_end - span->inside;
    if (count > 0) {
        prefetch_below(image, span->plane, x, source_y, count);
        line_load(sample_address(image, span->plane, x, source_y), bytes_of_type(image->type),
                  values + span->inside, count);
    }
    const uint8_t *row = image_row(image, span->plane, source_y);
    span_read_outside(span, row, 0, span->inside, values);
    span_read_outside(span, row, span->inside_end, span->count, values);
}

/* The cells that a row of a tile `width` wide needs under these weights, with one to spare. */
static inline int32_t halo_cells(int32_t width, const Weights *weights) {
    return round_up(width + weights->width, LINE_STEP);
}

/* The columns behind those cells. Pairs start one earlier, and so lose the spare cell. */
static inline Span halo_span(const Image *image, Tile tile, const Weights *weights, bool paired,
                             Border border, Buffers *buffers) {
    return span_new(image, tile.plane, tile.x - weights->anchor_x - paired,
                    halo_cells(tile_padded_width(tile), weights), border, buffers);
}

static inline void halo_read(const Span *span, int32_t y, bool paired, int32_t *restrict cells,
                             Buffers *buffers) {
    if (!paired) {
        span_read(span, y, cells);
        return;
    }
    span_read(span, y, buffers->values);
    for (int32_t x = 0, count = span->count; x < count; x++)
        cells[x] = taps_pair(buffers->values[x], buffers->values[x + 1]);
}

/* tiled_pass for loops that work in whole blocks, however narrow the image is. */
static inline Pass blocked_pass(const Image *image, Tiling tiling, int32_t variant,
                                float position_work) {
    Image padded = *image;
    padded.width = round_up(image->width, TAPS_BLOCK);
    return tiled_pass(&padded, tiling, variant, position_work);
}
