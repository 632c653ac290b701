/* The first two passes of every step that counts: clearing its scratch, and filling a Binning's
 * histograms. The loops are inline, so that they are vectorised for their caller. */
#pragma once

#include "cpu/lines.h"
#include "image/binning.h"

/* A step's passes and its variants, in one order. It may add more. */
enum { PASS_CLEAR, PASS_COUNT, PASS_CONCLUDE };

enum { BINNING_RUN = 2048, BINNING_BAND_PIXELS = 1 << 16 };

/* Starts `work` with those two passes. */
void binning_describe(const Binning *binning, size_t scratch_bytes, StepWork *work);
void binning_clear(uint8_t *scratch, uint32_t unit);

/* Held to add to totals in scratch. For 65,536 counts that is many times faster than atomics, and
 * takes as long whatever they are. */
void binning_lock(void);
void binning_unlock(void);

/* Fine histograms take longer to clear and to add up, so their bands are larger. */
static inline int32_t binning_band_pixels(const Binning *binning) {
    return binning->bins == FINE_BINS ? 2 * BINNING_BAND_PIXELS : BINNING_BAND_PIXELS;
}

/* Neighbours go to different copies of the histogram, so that on a flat image an increment does not
 * wait for the one before. */
static inline int32_t binning_copies(const Binning *binning) {
    return binning->bins == FINE_BINS ? 2 : 4;
}

/* A copy has a further bin for hidden pixels, and starts on a cache line. */
static inline int32_t binning_copy_cells(const Binning *binning) {
    return binning->bins + CACHE_LINE / (int32_t)sizeof(int32_t);
}

/* Into `buffers->values`: the span's plane, or the luma of the first three. */
static inline void read_levels(Span span, int32_t y, bool of_luma, Buffers *buffers) {
    span_read(&span, y, buffers->values);
    if (!of_luma)
        return;
    span.plane = 1;
    span_read(&span, y, buffers->line_cells);
    span.plane = 2;
    span_read(&span, y, buffers->results);
    for (int32_t x = 0; x < span.count; x++)
        buffers->values[x] =
            (int32_t)map_luma((uint32_t)buffers->values[x], (uint32_t)buffers->line_cells[x],
                              (uint32_t)buffers->results[x]);
}

static inline void binning_count_run(const Binning *binning, Span span, int32_t y,
                                     Buffers *buffers) {
    const int32_t bins = binning->bins, shift = image_max_sample(span.image) < bins ? 0 : 8;
    const int32_t last_copy = binning_copies(binning) - 1, copy_cells = binning_copy_cells(binning);
    read_levels(span, y, binning->of_luma, buffers);
    if (binning->skips_hidden) {
        span.plane = span.image->channels - 1;
        span_read(&span, y, buffers->results);
        for (int32_t x = 0; x < span.count; x++)
            buffers->values[x] = buffers->results[x] == 0 ? bins << shift : buffers->values[x];
    }
    for (int32_t x = 0; x < span.count; x++)
        buffers->values[x] = (buffers->values[x] >> shift) + (x & last_copy) * copy_cells;
#pragma GCC unroll 4
    for (int32_t x = 0; x < span.count; x++)
        buffers->cells[buffers->values[x]]++;
}

static inline void binning_count(const Binning *binning, const Step *step, uint32_t unit,
                                 Buffers *buffers) {
    const BinningBand band = binning_band(binning, binning_band_pixels(binning), unit);
    const int32_t bins = binning->bins, copies = binning_copies(binning);
    const int32_t copy_cells = binning_copy_cells(binning);
    line_fill(buffers->cells, copies * copy_cells, 0);
    for (int32_t x = 0; x < band.width; x += BINNING_RUN) {
        const Span span = span_new(&step->source, band.plane, band.x + x,
                                   MIN(BINNING_RUN, band.width - x), BORDER_MIRROR, buffers);
        for (int32_t y = band.y; y < band.y + band.height; y++)
            binning_count_run(binning, span, y, buffers);
    }
    for (int32_t copy = 1; copy < copies; copy++) {
        for (int32_t bin = 0; bin < bins; bin++)
            buffers->cells[bin] += buffers->cells[copy * copy_cells + bin];
    }
    uint32_t *counts = binning_counts(binning, step->scratch, band.histogram);
    binning_lock();
    for (int32_t bin = 0; bin < bins; bin++)
        counts[bin] += (uint32_t)buffers->cells[bin];
    binning_unlock();
}
