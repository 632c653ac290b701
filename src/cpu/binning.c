#include "cpu/binning.h"

#include <pthread.h>

enum { CLEAR_BYTES = 4096 };

static pthread_mutex_t totals_lock = PTHREAD_MUTEX_INITIALIZER;

void binning_describe(const Binning *binning, size_t scratch_bytes, StepWork *work) {
    const float unit_overhead = 500, row_overhead = 40, increment_work = 2, read_work = 0.3F;
    const int32_t pixels = binning_band_pixels(binning);
    const float row_work =
        (float)binning_reads(binning) * (row_overhead + read_work * (float)binning->width) +
        increment_work * (float)binning->width;
    const float band_work =
        unit_overhead + 2 * (float)binning->bins + binning_mean_rows(binning, pixels) * row_work;
    *work = (StepWork){.pass_count = 2, .scratch_bytes = align_up(scratch_bytes, CLEAR_BYTES)};
    work->passes[PASS_CLEAR] =
        (Pass){PASS_CLEAR, .units = (uint32_t)(work->scratch_bytes / CLEAR_BYTES),
               .unit_work = unit_overhead};
    work->passes[PASS_COUNT] =
        (Pass){PASS_COUNT, .units = binning_bands(binning, pixels), .unit_work = band_work};
}

void binning_clear(uint8_t *scratch, uint32_t unit) {
    memset(scratch + (size_t)unit * CLEAR_BYTES, 0, CLEAR_BYTES);
}

void binning_lock(void) {
    pthread_mutex_lock(&totals_lock);
}

void binning_unlock(void) {
    pthread_mutex_unlock(&totals_lock);
}
