/* Runs graphs on one back end, through lanes: threads that each own one of its queues. Graphs that
 * need more than one launch budget share a low-priority lane, so that small ones pass them. Serial
 * passes have low-priority lanes too, which a graph visits on its way. */
#pragma once

#include "base/arena.h"
#include "base/metrics.h"
#include "executor/backlog.h"
#include "executor/task_queue.h"

#include <stdatomic.h>

typedef struct {
    /* Asked between rounds. */
    bool (*should_stop)(const Task *task);
    /* The task's cursor is finished unless it was stopped or the device failed with `error`. */
    void (*ended)(Task *task, const GError *error);
} ExecutorHooks;

typedef struct {
    Backend *backend;
    Arena *arena; /* the back end's memory; NULL if it works in host memory */
    CostModel *costs;
    double budget_ms;
    Distribution launch_times, batch_sizes;
    _Atomic double longest_launch_ms;
    _Atomic(GError *) failure; /* once set, the back end is not run again */

    ExecutorHooks hooks;
    TaskQueue quick_tasks, long_tasks, serial_tasks[SERIAL_COUNT];
    Backlog quick_backlog, long_backlog; /* kept by the jobs, from their acceptance */
    _Atomic uint64_t quick_rounds_started, quick_rounds_ended;
    GPtrArray *lanes;
} Executor;

/* Borrows the back end. `budget_ms` of 0 picks the device's default. */
Executor *executor_new(Backend *backend, double budget_ms, ExecutorHooks hooks, GError **error);
/* Every task must have ended. */
void executor_free(Executor *executor);

/* Keeps the lanes off a device that has failed. The first cause stands. */
void executor_fail(Executor *executor, const GError *cause);

static inline double executor_backlog_ms(const Executor *executor) {
    return backlog_ms(&executor->quick_backlog) + backlog_ms(&executor->long_backlog);
}

/* Whether a graph with this predicted time goes to the low-priority lane. */
static inline bool executor_takes_long(const Executor *executor, double predicted_ms) {
    return predicted_ms > executor->budget_ms;
}

/* `graph` is bound, and stays so until the task has ended. */
void executor_submit(Executor *executor, Task *task, const Graph *graph);
