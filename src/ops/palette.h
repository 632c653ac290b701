/* A finished canvas of 8 bits as indices into a palette. */
#pragma once

#include "ops/canvas.h"

/* Both in host memory, and kept after the last step. */
typedef struct {
    View palette; /* a Palette */
    View indices; /* not if they were not asked for */
} IndexedViews;

/* Leaves the canvas as planes. */
IndexedViews canvas_index(Canvas *canvas, Indexing indexing, bool wants_indices);
