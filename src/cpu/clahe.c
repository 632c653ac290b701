/* The CLAHE primitive. */
#include "cpu/binning.h"

enum { PASS_APPLY = PASS_CONCLUDE + 1, UNIT_PIXELS = 16 * 1024 };

static Tiling tiling_for(const Image *image) {
    return (Tiling){BINNING_RUN, UNIT_PIXELS / CLAMP(image->width, TAPS_BLOCK, BINNING_RUN), 1};
}

static void describe(const Step *step, StepWork *work) {
    const float curve_work = 40 * COARSE_BINS;
    const Binning *binning = &step->clahe.binning;
    const Image *image = &step->source;
    binning_describe(binning, clahe_scratch_bytes(binning), work);
    work->passes[work->pass_count++] = (Pass){
        PASS_CONCLUDE, .units = (uint32_t)binning_histograms(binning), .unit_work = curve_work};
    work->passes[work->pass_count++] =
        blocked_pass(image, tiling_for(image), PASS_APPLY,
                     (float)(13 * bytes_of_type(image->type) + image->channels));
}

static void make_curve(const Step *step, int32_t tile) {
    const Binning *binning = &step->clahe.binning;
    const uint32_t *counts = binning_counts(binning, step->scratch, tile);
    const uint32_t top = (uint32_t)image_max_sample(&step->source);
    uint32_t visible = 0, kept = 0, running[COARSE_BINS];
    for (int32_t bin = 0; bin < COARSE_BINS; bin++)
        visible += counts[bin];
    const uint32_t population = clahe_population(binning, visible);
    for (int32_t bin = 0; bin < COARSE_BINS; bin++)
        running[bin] = kept += clahe_clipped(&step->clahe, counts[bin], population);
    for (int32_t bin = 0; bin < COARSE_BINS; bin++)
        clahe_store_level(binning, clahe_knots(binning, step->scratch), tile, bin,
                          clahe_knot_level((uint32_t)bin, running[bin], kept, population, top));
}

/* Turns a line of luma into the changes to it. */
static inline void find_changes(const Step *step, Tile tile, int32_t y, bool deep,
                                int32_t *restrict values) {
    const Binning *binning = &step->clahe.binning;
    const ClaheAxis across = step->clahe.x;
    const ClahePlace row = clahe_place(step->clahe.y, y);
    const Knot *knots =
        clahe_knots(binning, step->scratch) + (ptrdiff_t)row.tile * binning->across * CLAHE_KNOTS;
    for (int32_t x = 0; x < tile.width; x++)
        values[x] =
            clahe_change(knots, clahe_place(across, tile.x + x), row, (uint32_t)values[x], deep);
}

static void apply_curves(const Step *step, Tile tile, Buffers *buffers) {
    const Image *source = &step->source;
    const int32_t sample_bytes = bytes_of_type(source->type);
    const int32_t colours = source->channels - image_has_alpha(source);
    const Span span = span_new(source, 0, tile.x, tile.width, BORDER_NEAREST, buffers);
    for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
        read_levels(span, y, step->clahe.binning.of_luma, buffers);
        if (sample_bytes == 1)
            find_changes(step, tile, y, false, buffers->values);
        else
            find_changes(step, tile, y, true, buffers->values);
        for (int32_t plane = 0; plane < source->channels; plane++) {
            line_load(sample_address(source, plane, tile.x, y), sample_bytes, buffers->results,
                      tile.width);
            for (int32_t x = 0; plane < colours && x < tile.width; x++)
                buffers->results[x] += buffers->values[x];
            line_store(buffers->results, sample_address(&step->target, plane, tile.x, y),
                       sample_bytes, tile.width);
        }
    }
}

static void run_slice(const Slice *slice, Buffers *buffers) {
    const Step *step = slice->step;
    for (uint32_t unit = slice->first_unit; unit < slice->first_unit + slice->unit_count; unit++) {
        if (slice->pass == PASS_CLEAR)
            binning_clear(step->scratch, unit);
        else if (slice->pass == PASS_COUNT)
            binning_count(&step->clahe.binning, step, unit, buffers);
        else if (slice->pass == PASS_CONCLUDE)
            make_curve(step, (int32_t)unit);
        else
            apply_curves(step, tile_at(&step->source, tiling_for(&step->source), unit), buffers);
    }
}

CPU_PRIMITIVE(cpu_clahe, describe, run_slice, "clahe clear", "clahe count", "clahe curves",
              "clahe apply");
