/* How a back end divides a step. The passes of a step run in order. The units of a pass are
 * independent: any ranges of them may run in any order, or at once. */
#pragma once

#include "image/step.h"

enum { STEP_MAX_PASSES = 24 };

typedef struct {
    int32_t variant; /* slices of one variant may share a launch */
    uint32_t units;  /* at least 1 */
    float unit_work; /* about the cycles that a unit takes of one core or multiprocessor; the cost
                        model finds each variant's real scale */
    float worst_unit_work; /* where the data decides, the most that a unit can take; otherwise 0 */
} Pass;

typedef struct {
    int32_t pass_count;
    Pass passes[STEP_MAX_PASSES];
    size_t scratch_bytes;
} StepWork;

typedef struct {
    const Step *step;
    int32_t pass;
    uint32_t first_unit;
    uint32_t unit_count;
} Slice;
