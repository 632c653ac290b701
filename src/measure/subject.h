/* What the measures share: the image in the forms that several of them start from. */
#pragma once

#include "measure/measure.h"

#include <jansson.h>

/* ThumbHash allows no more. */
enum { MINIATURE_SIDE = 100 };

/* Starts with only `image` set. Each form is made when it is first needed. */
typedef struct {
    const Canvas *image;
    bool has_picture, has_grey;
    Canvas picture, grey;
    View miniature;
} Subject;

/* In integers. Floats are stretched from the least of their colours to the greatest. */
const Canvas *subject_picture(Subject *subject);
/* Its luma, without alpha. */
const Canvas *subject_grey(Subject *subject);
/* Planes of RGBA at 8 bits, in host memory, with no side over MINIATURE_SIDE. */
View subject_shrink(Subject *subject, ResampleFilter filter);
/* Likewise, with the mean of each pixel's area. */
View subject_miniature(Subject *subject);

typedef struct {
    const char *name;
    /* Fills as many readings as it needs, with views in host memory. */
    void (*lower)(Subject *subject, View *readings);
    json_t *(*conclude)(const Measuring *measuring, const Image *readings);
} Measure;

extern const Measure MEASURE_STATS, MEASURE_SHARPNESS, MEASURE_PHASH, MEASURE_COLOURS;
extern const Measure MEASURE_BLURHASH, MEASURE_THUMBHASH;

static inline double tally_variance(const Tally *tally) {
    const double mean = tally->sum / tally->count;
    return MAX(tally->squares / tally->count - mean * mean, 0);
}
