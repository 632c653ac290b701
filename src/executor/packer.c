#include "executor/packer.h"

#include <math.h>

/* Leaves room for the prediction's error and for the last, part-filled wave of blocks. */
static const double BUDGET_SHARE = 0.6;

/* On its processor. A wave of shorter units fits the rest of any budget that a display needs. */
static const double LONG_UNIT_MS = 0.1;
enum { SHARING_UNITS = 4 };

/* A job waits about a turn to join a serial pass, and each turn costs a trip to the host. */
static const double LONGEST_TURN_MS = 2, TURN_SHARE = 0.25;

/* A JPEG's scans follow each other a turn apart, so its walk starts with short ones, which double.
 */
enum { SHORT_TURNS = 3 };

typedef struct {
    Round *round;
    const CostModel *model;
    double budget_ms;
    double left_ms;       /* for the round, as predicted */
    double worst_left_ms; /* for the current launch, on the worst data */
    double launch_units;
    bool full;
} Packing;

Cursor cursor_start(const Graph *graph) {
    Cursor cursor = {.graph = graph};
    for (int32_t step = 0; step < graph_step_count(graph); step++)
        cursor.passes_left += graph_step_work(graph, step)->pass_count;
    return cursor;
}

static const Pass *current_pass(const Cursor *cursor) {
    return &graph_step_work(cursor->graph, cursor->step)->passes[cursor->pass];
}

Serial cursor_serial(const Cursor *cursor) {
    return cursor_finished(cursor) ? SERIAL_NONE : current_pass(cursor)->serial;
}

static bool can_go_on(const Cursor *cursor) {
    return !cursor_finished(cursor) && !current_pass(cursor)->serial;
}

static void advance(Cursor *cursor, uint32_t units) {
    cursor->unit += units;
    if (cursor->unit < current_pass(cursor)->units)
        return;
    cursor->unit = 0;
    cursor->turns = 0;
    cursor->passes_left--;
    if (++cursor->pass == graph_step_work(cursor->graph, cursor->step)->pass_count) {
        cursor->pass = 0;
        cursor->step++;
    }
}

/* Serving the graph with the most passes left lets different pipelines meet at their common end. */
static const Cursor *furthest_behind(Cursor *const *cursors, int32_t count) {
    const Cursor *behind = NULL;
    for (int32_t index = 0; index < count; index++) {
        if (can_go_on(cursors[index]) &&
            (!behind || cursors[index]->passes_left > behind->passes_left))
            behind = cursors[index];
    }
    return behind;
}

/* Units share a processor, so the last of them may take several times a unit's own time. Fewer than
 * one for each processor would save nothing. */
static double units_that_end_in_time(const Packing *packing, double unit_ms) {
    const double processors = cost_model_processors(packing->model);
    const double predicted = packing->left_ms / unit_ms;
    if (unit_ms * processors < LONG_UNIT_MS)
        return predicted;
    const double spare = packing->budget_ms * (1 - BUDGET_SHARE) / unit_ms;
    const double idle_processors = MAX(processors - packing->launch_units, 0);
    return MIN(predicted, MAX(predicted + spare - SHARING_UNITS * processors, idle_processors));
}

static void add_slice(Packing *packing, Launch *launch, Cursor *cursor) {
    Round *round = packing->round;
    const Pass *pass = current_pass(cursor);
    double unit_ms = pass->unit_work * cost_model_ms_per_work(packing->model, pass->variant);
    double affordable =
        MAX(units_that_end_in_time(packing, unit_ms), round->slice_count == 0 ? 1 : 0);
    uint32_t units = pass->units - cursor->unit;
    if (affordable < units) {
        units = (uint32_t)affordable;
        packing->full = true;
    }
    double worst_ms = cost_model_worst_unit_ms(packing->model, pass);
    if (units * worst_ms > packing->worst_left_ms && worst_ms > 0)
        units =
            MIN(units, (uint32_t)MAX(packing->worst_left_ms / worst_ms, launch->slice_count == 0));
    if (units == 0)
        return;

    round->owners[round->slice_count] = cursor;
    round->slices[round->slice_count++] =
        (Slice){graph_step(cursor->graph, cursor->step), cursor->pass, cursor->unit, units, NULL};
    launch->slice_count++;
    packing->launch_units += units;
    launch->work += (double)units * pass->unit_work;
    packing->left_ms -= units * unit_ms;
    packing->worst_left_ms -= units * worst_ms;
    packing->full |= round->slice_count == ROUND_MAX_SLICES;
    advance(cursor, units);
}

static void add_launch(Packing *packing, int32_t variant, Cursor *const *cursors, int32_t count) {
    Round *round = packing->round;
    Launch launch = {.variant = variant, .slices = round->slices + round->slice_count};
    packing->worst_left_ms = packing->budget_ms;
    packing->launch_units = 0;
    for (int32_t index = 0; index < count; index++) {
        if (packing->full || launch.slice_count == LAUNCH_MAX_SLICES)
            break;
        if (can_go_on(cursors[index]) && current_pass(cursors[index])->variant == variant)
            add_slice(packing, &launch, cursors[index]);
    }
    if (launch.slice_count > 0)
        round->launches[round->launch_count++] = launch;
    packing->full |= round->launch_count == ROUND_MAX_LAUNCHES;
}

/* The first cursors get their turn. Units that do not fit the device together run in waves. */
static void add_turn(const Packing *packing, Cursor *const *cursors, int32_t count) {
    Round *round = packing->round;
    const double turn_ms = MIN(LONGEST_TURN_MS, packing->budget_ms * TURN_SHARE);
    double room = floor(packing->left_ms / turn_ms) * cost_model_processors(packing->model);
    int32_t halvings = SHORT_TURNS;
    for (int32_t index = 0; index < count; index++) {
        const bool is_walk = cursor_serial(cursors[index]) == SERIAL_JPEG_WALK;
        if (!cursor_finished(cursors[index]))
            halvings = is_walk ? CLAMP(SHORT_TURNS - cursors[index]->turns, 0, halvings) : 0;
    }
    const uint32_t cycles = cost_model_cycles(packing->model, ldexp(turn_ms, -halvings));
    Launch launch = {.slices = round->slices};
    for (int32_t index = 0; index < count && launch.slice_count < ROUND_MAX_SLICES; index++) {
        Cursor *cursor = cursors[index];
        if (cursor_finished(cursor))
            continue;
        const Pass *pass = current_pass(cursor);
        if (launch.slice_count > 0 && pass->variant != launch.variant)
            continue;
        room -= (double)pass->units / pass->resident_units;
        if (launch.slice_count > 0 && room < 0)
            break;
        launch.variant = pass->variant;
        cursor->turn = (SerialTurn){.cycles = cycles};
        cursor->turns++;
        round->owners[launch.slice_count] = cursor;
        round->slices[launch.slice_count++] = (Slice){graph_step(cursor->graph, cursor->step),
                                                      cursor->pass, 0, pass->units, &cursor->turn};
    }
    round->slice_count = launch.slice_count;
    if (launch.slice_count > 0)
        round->launches[round->launch_count++] = launch;
}

void pack_round(Round *round, Cursor *const *cursors, int32_t cursor_count, const CostModel *model,
                double budget_ms) {
    round->launch_count = 0;
    round->slice_count = 0;
    Packing packing = {.round = round,
                       .model = model,
                       .budget_ms = budget_ms,
                       .left_ms = budget_ms * BUDGET_SHARE};
    for (const Cursor *leader; !packing.full && (leader = furthest_behind(cursors, cursor_count));)
        add_launch(&packing, current_pass(leader)->variant, cursors, cursor_count);
    if (round->launch_count == 0)
        add_turn(&packing, cursors, cursor_count);
}

void round_finish(const Round *round) {
    Cursor *const *owner = round->owners;
    for (const Launch *launch = round->launches; launch < round->launches + round->launch_count;
         launch++) {
        for (const Slice *slice = launch->slices; slice < launch->slices + launch->slice_count;
             slice++, owner++) {
            (*owner)->primitive_ms[slice->step->primitive] += launch->elapsed_ms;
            if (slice->turn && !slice->turn->is_unfinished)
                advance(*owner, slice->unit_count);
        }
    }
}
