/* Some geometry depends on the pixels, which planning cannot see. An operation that needs them asks
 * a question, and that ends the plan. The job runs it, and then plans again from the start: this
 * time the operation finds its answer. The frames of an animation each answer, and all then get the
 * one answer that those are merged into. */
#pragma once

#include "ops/canvas.h"

/* The bytes of the view that this operation passed to canvas_ask, or NULL if it has yet to ask. */
static inline const void *canvas_take_answer(Canvas *canvas) {
    const GSList *first = canvas->answers;
    if (!first)
        return NULL;
    canvas->answers = first->next;
    return g_bytes_get_data(first->data, NULL);
}

/* The answer becomes the canvas's view, in host memory. Nothing more may be done to the canvas. */
static inline void canvas_ask(Canvas *canvas, View answer, AnswerMerger *merge) {
    canvas->asks = true;
    canvas->merge = merge;
    canvas->view = canvas_download(canvas, answer);
}
