/* What the planner's own files share. */
#pragma once

#include "pipeline/parsed.h"
#include "plan/plan.h"

typedef struct {
    Plan *plan;
    const Pipeline *pipeline;
    const Input *input; /* the first, which the others follow */
    const PlanOptions *options;
} Lowering;

/* One result of a plan, from the canvas that the operations before `calls` have left. */
typedef struct {
    const Call *calls;
    int32_t call_count;
    const Value *output;
    int32_t index; /* among the plan's results */
} Branch;

/* These two stop at a question. */
bool lower_calls(const Call *calls, int32_t count, Canvas *canvas, GError **error);
bool lower_branch(const Lowering *lowering, const Branch *branch, Canvas *canvas, GError **error);

/* From a finished canvas and `encoding`, to what the result's encoder takes or has written. */
void lower_encoding(Canvas *canvas, const PlanOptions *options, int32_t index, PlanResult *result);

/* `subject` starts the message. */
bool check_total_pixels(const char *subject, uint64_t pixels, const PlanOptions *options,
                        GError **error);

void set_background(Canvas *canvas, const Value *output);

/* With the operations that they share. `shared` becomes the canvas that asks a question, if one
 * does.
 */
bool lower_renditions(const Lowering *lowering, Canvas *shared, GError **error);

/* The smallest copy of a picture of this size from which the pipeline's own operations may start;
 * 0x0 if they need the picture itself. */
static inline Size least_source(const Pipeline *pipeline, int32_t width, int32_t height) {
    const Call *first = &pipeline->calls[0];
    return pipeline->call_count > 0 && first->operation->least_source
               ? first->operation->least_source(first->operation, first->values,
                                                (Size){width, height})
               : (Size){0, 0};
}
