/* How a back end divides a step. The passes of a step run in order. The units of a pass are
 * independent: any ranges of them may run in any order, or at once. */
#pragma once

#include "image/step.h"

enum { STEP_MAX_PASSES = 24 };

/* A serial pass follows streams that cannot be cut up, which is slow for one and nearly free for a
 * thousand. Its units all run for a turn, save their place, and run again until none is unfinished.
 * Each kind has a lane of its own. */
typedef enum {
    SERIAL_NONE,
    SERIAL_JPEG_WALK,
    SERIAL_INFLATE,
    SERIAL_UNFILTER,
    SERIAL_VP8_SEARCH,
    SERIAL_VP8_CODING,
    SERIAL_AV1_SEARCH,
    SERIAL_AV1_CODING,
    SERIAL_COUNT
} Serial;

typedef struct {
    uint32_t cycles;    /* after which a unit stops at its next chance */
    bool is_unfinished; /* set by the back end */
} SerialTurn;

typedef struct {
    int32_t variant; /* slices of one variant may share a launch */
    uint32_t units;  /* at least 1 */
    float unit_work; /* about the cycles that a unit takes of one core or multiprocessor; the cost
                        model finds each variant's real scale */
    float worst_unit_work; /* where the data decides, the most that a unit can take; otherwise 0 */
    Serial serial;
    int32_t resident_units; /* of a serial pass: how many fit the smallest multiprocessor */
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
    SerialTurn *turn; /* NULL unless the pass is serial */
} Slice;
