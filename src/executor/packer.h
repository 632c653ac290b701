/* Cuts the next work of several graphs into launches: small images share one, and a huge image
 * spreads over many. */
#pragma once

#include "executor/cost_model.h"

/* The first unit of a graph that has not been packed. */
typedef struct {
    const Graph *graph;
    int32_t step;
    int32_t pass;
    uint32_t unit;
    int32_t passes_left;
    int32_t turns;                        /* that its serial pass has had */
    SerialTurn turn;                      /* of a serial pass */
    double primitive_ms[PRIMITIVE_COUNT]; /* of the launches so far, shared or not */
} Cursor;

Cursor cursor_start(const Graph *graph);

static inline bool cursor_finished(const Cursor *cursor) {
    return cursor->passes_left == 0;
}

/* SERIAL_NONE unless its next pass is serial. */
Serial cursor_serial(const Cursor *cursor);

/* What a queue has in flight at one time. */
typedef struct {
    int32_t launch_count;
    int32_t slice_count;
    Launch launches[ROUND_MAX_LAUNCHES];
    Slice slices[ROUND_MAX_SLICES];
    Cursor *owners[ROUND_MAX_SLICES];
} Round;

/* Fills the round until its launches together are predicted to near the budget, and moves the
 * cursors past what it took. It takes at least one unit if any is left. Cursors stop at serial
 * passes. Once all have, the round is one turn of such a pass. */
void pack_round(Round *round, Cursor *const *cursors, int32_t cursor_count, const CostModel *model,
                double budget_ms);

/* After the round has run, adds each launch's time to the cursors that had a slice in it, and moves
 * them past the serial passes that have finished. */
void round_finish(const Round *round);
