/* What the kernel benchmark and its NPP side share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Inputs take turns, so that the L2 cache never holds the next one. */
enum { WIDTH = 3840, HEIGHT = 2160, CHANNELS = 3, ROTATION = 8, REPEATS = 5 * ROTATION };

enum { RESIZED_WIDTH = 960, RESIZED_HEIGHT = 540, SIGMA_COLOUR = 25 };
enum { CANNY_LOW = 300, CANNY_HIGH = 600 };

/* Only the first two have weights. The resize is by Lanczos, and has no taps. */
typedef enum {
    FILTER_GAUSSIAN,
    FILTER_CONVOLUTION,
    FILTER_RESIZE,
    FILTER_MEDIAN,
    FILTER_DILATE,
    FILTER_BILATERAL,
    FILTER_DISC,
    FILTER_PERSPECTIVE,
    FILTER_CANNY,          /* of one plane */
    FILTER_LOCAL_THRESHOLD /* likewise */
} FilterKind;

typedef struct {
    FilterKind kind;
    int32_t taps; /* a side */
    float *weights;
    bool on_floats;
} Filter;

typedef struct {
    double microseconds;
    const char *route;
} PeerTime;

double median_of(double *values, int count);

/* Each is the median over REPEATS of the time between CUDA events. */
double time_plain_copy(void);
/* The fastest of NPP's ways to do the same work. */
PeerTime time_npp(const Filter *filter);
