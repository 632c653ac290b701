/* Figures about an image. Steps reduce it to a few numbers or a miniature, from which the host
 * works each one out. */
#pragma once

#include "ops/canvas.h"

enum { MEASURE_COUNT = 6, MEASURE_MAX_READINGS = 2 };

/* A bit for each. */
typedef uint32_t Measures;

enum { MEASURES_STATS = 1 };

/* Adds those of a list such as "phash,sharpness". */
bool measures_read(const char *list, Measures *measures, GError **error);

typedef struct {
    Measures asked;
    int32_t width, height, white; /* as the canvas's */
    SampleType type;
    View readings[MEASURE_COUNT][MEASURE_MAX_READINGS]; /* in host memory, and kept */
} Measuring;

/* Adds steps to the canvas's graph, and leaves the canvas as it is. */
void measuring_lower(Measuring *measuring, Measures asked, const Canvas *canvas);
/* Once they have run: the members of a JSON object, without its braces. The caller frees it. */
char *measuring_conclude(const Measuring *measuring, const Graph *graph);
