/* The histogram primitive. */
#include "cpu/binning.h"

static void describe(const Step *step, StepWork *work) {
    const float level_work = 20;
    const Binning binning = histogram_binning(&step->source);
    binning_describe(&binning, binning_bytes(&binning), work);
    work->passes[work->pass_count++] = (Pass){PASS_CONCLUDE, .units = (uint32_t)binning.planes,
                                              .unit_work = level_work * (float)binning.bins};
}

static void make_table(const Step *step, const Binning *binning, int32_t plane) {
    tone_make_table(step->histogram, binning_counts(binning, step->scratch, plane),
                    (uint32_t)binning->bins, image_row(&step->target, plane, 0));
}

static void run_slice(const Slice *slice, Buffers *buffers) {
    const Step *step = slice->step;
    const Binning binning = histogram_binning(&step->source);
    for (uint32_t unit = slice->first_unit; unit < slice->first_unit + slice->unit_count; unit++) {
        if (slice->pass == PASS_CLEAR)
            binning_clear(step->scratch, unit);
        else if (slice->pass == PASS_COUNT)
            binning_count(&binning, step, unit, buffers);
        else
            make_table(step, &binning, (int32_t)unit);
    }
}

CPU_PRIMITIVE(cpu_histogram, describe, run_slice, "histogram clear", "histogram count",
              "histogram tables");
