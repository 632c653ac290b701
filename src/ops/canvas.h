/* The image while a pipeline is lowered. Conversions wait until a step needs the pixels, so that
 * neighbouring ones share a map step and opposite ones never run. */
#pragma once

#include "image/graph.h"

typedef struct {
    Graph *graph;
    bool on_device; /* steps run in the back end's own memory */

    /* What operations see. */
    int32_t channels;
    int32_t sample_bytes;

    /* What is stored, and the stages that it has yet to go through. */
    View view;
    bool loaded; /* `view` is planes that steps can read, no longer the decoder's pixels */
    bool premultiplied;
    Map pending;
} Canvas;

/* A step that keeps the image's shape, with its table. */
typedef struct {
    Step step;
    GBytes *table;
} Filter;

void filter_clear(Filter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)

/* `decoded` is interleaved in host memory, or planes in the workspace. */
Canvas canvas_start(Graph *graph, View decoded, bool on_device);
bool canvas_has_alpha(const Canvas *canvas);

/* Each of these makes `view` ready for a filter and returns its largest sample. Steps that average
 * need premultiplied colour, at 16 bits if there is alpha. Others need straight colour, which is
 * black wherever it is hidden. */
int32_t canvas_premultiply(Canvas *canvas);
int32_t canvas_straighten(Canvas *canvas);

/* Filters the colour planes with `colour`, and any alpha plane with `alpha`, which may be the same
 * filter. If `alpha` is NULL, that plane stays as it is. */
void canvas_filter(Canvas *canvas, const Filter *colour, const Filter *alpha);

void canvas_to_grey(Canvas *canvas);
/* A grey image becomes RGB on a coloured background. */
void canvas_flatten(Canvas *canvas, const uint8_t background[3]);

/* Leaves straight colour in this form. Grey may widen to colour, and alpha may be added. */
void canvas_finish(Canvas *canvas, int32_t channels, int32_t sample_bytes);
/* The finished image, as planes in the workspace or as interleaved pixels in host memory. */
View canvas_planes(Canvas *canvas);
View canvas_host_pixels(Canvas *canvas);
