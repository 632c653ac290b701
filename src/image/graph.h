/* Steps joined by the buffers that they read and write. A graph is built, laid out for one back
 * end, bound to memory, and then run in the order in which its steps were added. */
#pragma once

#include "image/backend.h"

typedef enum {
    SPACE_HOST,      /* where CPU codecs read and write */
    SPACE_WORKSPACE, /* the back end's memory */
    SPACE_BORROWED,  /* memory that outlives the graph, and is only read */
    SPACE_COUNT,
} Space;

/* An image inside one of the graph's buffers; `image.data` is NULL. */
typedef struct {
    int32_t buffer;
    size_t offset;
    Image image;
} View;

#define NO_VIEW ((View){0})

static inline bool view_exists(View view) {
    return view.image.channels > 0;
}

typedef struct Graph Graph;

Graph *graph_new(void);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* A new buffer. If no step writes it, it is an input: the caller fills it before the first step. */
View graph_add_image(Graph *graph, Space space, Image shape);
/* A buffer in SPACE_BORROWED, at `image.data`. */
View graph_borrow(Graph *graph, Image image);
/* Likewise for a file's bytes, which may have any alignment. */
View graph_add_file(Graph *graph, const uint8_t *data, size_t bytes);
/* Likewise for memory that the graph owns, and that the caller fills at once. */
View graph_add_constant(Graph *graph, Image shape);
/* Keeps the view's buffer intact after the last step. */
void graph_keep(Graph *graph, View view);
/* Likewise, and shares its memory with no other, so that graph_restart leaves room as before. */
void graph_pin(Graph *graph, View view);
View view_planes(View view, int32_t first, int32_t count);

/* `step` gives the primitive and its parameters. Takes a reference to `table`, if not NULL. */
void graph_add_step(Graph *graph, const Step *step, View source, View target, GBytes *table);
/* Gives the last step its second source. */
void graph_add_operand(Graph *graph, View operand);

/* Asks the back end for each step's work, and places buffers and scratch so that those which are
 * never live together share memory. */
void graph_lay_out(Graph *graph, const Backend *backend);
/* The most that any layout of this graph has needed. */
size_t graph_space_bytes(const Graph *graph, Space space);

/* Points the steps into memory of graph_space_bytes each, aligned to ARENA_ALIGNMENT. */
void graph_bind(Graph *graph, uint8_t *host, uint8_t *workspace);
Image graph_image(const Graph *graph, View view);

/* After a run, forgets the steps and all buffers but the kept ones, which stay where they are. The
 * graph can then be given new steps, laid out and bound again. */
void graph_restart(Graph *graph);

/* What a decoding step that has run stored in Step.irregularity, or 0. */
uint32_t graph_irregularity(const Graph *graph);

bool graph_has_serial_pass(const Graph *graph);
int32_t graph_step_count(const Graph *graph);
const Step *graph_step(const Graph *graph, int32_t index);
const StepWork *graph_step_work(const Graph *graph, int32_t index);
