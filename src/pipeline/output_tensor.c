#include "pipeline/output_tensor.h"

#include "ops/tensor.h"

/* Keeps every scale finite, so that no sample becomes NaN. */
static const double LEAST_DEVIATION = 1e-30;

static const char *key_name(int32_t key) {
    return OUTPUT_KEYS.items[key].name;
}

static bool check_no_depth(const Value *values, GError **error) {
    return !values[OUTPUT_DEPTH].given ||
           fail(error, ERROR_BAD_PIPELINE, "depth is only for pictures; a tensor has dtype");
}

bool output_check_tensor(const Value *values, GError **error) {
    const bool is_tensor = output_is_tensor(values, FORMAT_NONE);
    if (is_tensor && !check_no_depth(values, error))
        return false;
    for (int32_t key = OUTPUT_DTYPE; key <= OUTPUT_STD; key++) {
        if (!values[key].given)
            continue;
        if (!is_tensor)
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s is only for tensors; add format=npy, or leave it out", key_name(key));
        if (key >= OUTPUT_MEAN && !output_has_floats(values))
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s needs floats; use dtype=float32 or dtype=float16", key_name(key));
    }
    const Numbers *deviations = &values[OUTPUT_STD].numbers;
    for (int32_t i = 0; i < deviations->count; i++) {
        if (fabs(deviations->items[i]) < LEAST_DEVIATION)
            return fail(error, ERROR_BAD_PIPELINE,
                        "std must not be 0, since it divides; 1 leaves a channel as it is");
    }
    return true;
}

static bool spread(const Value *values, int32_t key, double otherwise, int32_t channels,
                   double *each, GError **error) {
    const Numbers *given = &values[key].numbers;
    if (given->count > 1 && given->count != channels)
        return fail(error, ERROR_UNENCODABLE,
                    "%s has %d values, but the result has %d channel%s; give one value, or one for "
                    "each channel, or set channels to gray, rgb or rgba",
                    key_name(key), given->count, channels, channels == 1 ? "" : "s");
    for (int32_t channel = 0; channel < channels; channel++)
        each[channel] = given->count ? given->items[MIN(channel, given->count - 1)] : otherwise;
    return true;
}

bool output_lower_tensor(Canvas *canvas, const Value *values, View *tensor, GError **error) {
    canvas->channels = output_mix_channels(canvas, values, true);

    TensorForm form = {.dtype = output_dtype(values, output_usual_type(canvas)),
                       .interleaved = values[OUTPUT_LAYOUT].keyword == LAYOUT_HWC};
    if (!check_no_depth(values, error) ||
        !spread(values, OUTPUT_MEAN, 0, canvas->channels, form.mean, error) ||
        !spread(values, OUTPUT_STD, 1, canvas->channels, form.deviation, error))
        return false;
    *tensor = canvas_host_tensor(canvas, &form);
    return true;
}
