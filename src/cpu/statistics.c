/* The statistics primitive. A band is tallied straight after it is counted, while it is in cache.
 */
#include "cpu/binning.h"

static void describe(const Step *step, StepWork *work) {
    const Binning binning = statistics_binning(&step->source);
    binning_describe(&binning, statistics_scratch_bytes(&binning), 0.7F, work);
    work->passes[work->pass_count++] =
        (Pass){PASS_CONCLUDE, .units = (uint32_t)binning.planes, .unit_work = 500};
}

static void tally_band(const Step *step, const Binning *binning, BinningBand band) {
    const int32_t sample_bytes = bytes_of_type(step->source.type);
    BandTally found = {0};
    for (int32_t row = 0; row < band.height; row++) {
        const uint8_t *samples = image_row(&step->source, band.plane, band.y + row);
        for (int32_t x = 0; x < band.width; x++)
            found = tally_sample(found, (uint32_t)sample_at(samples, sample_bytes, x),
                                 (uint32_t)(row * band.width + x));
    }
    PlaneTally *tally = statistics_tally(binning, step->scratch, band.plane);
    binning_lock();
    tally->sum += found.sum;
    tally->darkest = MAX(tally->darkest, tally_plane_key(found.darkest, &band));
    tally->lightest = MAX(tally->lightest, tally_plane_key(found.lightest, &band));
    binning_unlock();
}

static void report(const Step *step, const Binning *binning, int32_t plane) {
    PlaneStatistics *answer = &((Statistics *)step->target.data)->planes[plane];
    memcpy(answer->histogram, binning_counts(binning, step->scratch, plane),
           sizeof answer->histogram);
    tally_report(statistics_tally(binning, step->scratch, plane), binning->width, answer);
}

static void run_slice(const Slice *slice, Buffers *buffers) {
    const Step *step = slice->step;
    const Binning binning = statistics_binning(&step->source);
    for (uint32_t unit = slice->first_unit; unit < slice->first_unit + slice->unit_count; unit++) {
        if (slice->pass == PASS_CLEAR)
            binning_clear(step->scratch, unit);
        else if (slice->pass == PASS_COUNT)
            tally_band(step, &binning, binning_count(&binning, step, unit, buffers));
        else
            report(step, &binning, (int32_t)unit);
    }
}

CPU_PRIMITIVE(cpu_statistics, describe, run_slice, "statistics clear", "statistics count",
              "statistics report");
