/* Lowers any kernel of real weights, by the cheapest primitive that is accurate enough. */
#pragma once

#include "ops/float_filter.h"

typedef struct {
    const Kernel *kernel;
    double divisor; /* brings every weight within QUANTISE_MAX_WEIGHT */
    double bias;    /* on the scale of 0 to 255 */
    bool flip;
    bool keep_alpha; /* even if the kernel is one that averages */
    Border border;
} Correlation;

/* A kernel as it is applied: flipped, divided and cropped. */
typedef struct {
    Kernel *kernel;
    int32_t anchor_x, anchor_y;
    double bias; /* in the samples' levels */
    Border border;
    int32_t max_sample;
} Window;

static inline void window_clear(Window *window) {
    kernel_unref(window->kernel);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

/* Leaves `bias` and `max_sample` to the caller. */
Window correlation_window(const Correlation *correlation);
FloatFilter window_float_filter(const Window *window, bool has_alpha);

bool canvas_correlate(Canvas *canvas, const Correlation *correlation, GError **error);
