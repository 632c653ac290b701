/* The tables of the float resample primitive, from those of 16 bits. */
#include "image/floats.h"

#include <glib.h>

/* The inputs that any of a band's outputs reads. */
typedef struct {
    int32_t first, end;
} Inputs;

static Inputs inputs_of(const ResampleAxis *axis, const void *table, const FloatResample *resample,
                        int32_t outputs, int32_t band) {
    const int32_t *firsts = resample_firsts(axis, table);
    if (resample->is_vertical)
        return (Inputs){firsts[BAND_SIDE * band],
                        firsts[MIN(BAND_SIDE * (band + 1), outputs) - 1] + axis->taps};
    return (Inputs){firsts[band] / BAND_SIDE, divide_up(firsts[band] + axis->taps, BAND_SIDE)};
}

GBytes *float_resample_prepare(const ResampleAxis *axis, const void *table, int32_t outputs,
                               FloatResample *resample) {
    const int32_t outputs_in_band = resample->is_vertical ? BAND_SIDE : 1;
    const int32_t bands = resample->bands = divide_up(outputs, outputs_in_band);
    const Inputs last = inputs_of(axis, table, resample, outputs, bands - 1);
    resample->length = 0;
    resample->first_row = axis->source_first;
    for (int32_t band = 0; band < bands; band++) {
        const Inputs inputs = inputs_of(axis, table, resample, outputs, band);
        resample->length = MAX(resample->length, inputs.end - inputs.first);
    }
    const size_t quads = (size_t)bands * (size_t)resample->length;
    const size_t bytes = quads * sizeof(FourFloats) + (size_t)bands * sizeof(int32_t);
    FourFloats *weights = g_malloc0(bytes);
    int32_t *starts = (int32_t *)(weights + quads);
    for (int32_t output = 0; output < outputs; output++) {
        const int32_t band = output / outputs_in_band;
        /* No band reaches past the last one's end. */
        const int32_t start =
            MIN(inputs_of(axis, table, resample, outputs, band).first, last.end - resample->length);
        starts[band] = start;
        for (int32_t tap = 0; tap < axis->taps; tap++) {
            const int32_t input = resample_firsts(axis, table)[output] + tap;
            const int32_t along = (resample->is_vertical ? input : input / BAND_SIDE) - start;
            weights[along * bands + band]
                .values[(resample->is_vertical ? output : input) % BAND_SIDE] =
                (float)resample_weights(axis, table, output)[tap] / (1 << RESAMPLE_BITS_FOR_WORDS);
        }
    }
    return g_bytes_new_take(weights, bytes);
}
