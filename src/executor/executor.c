#include "executor/executor.h"

#include "base/progress.h"

#include <math.h>

static const double DEFAULT_BUDGET_MS = 25;
static const double DISPLAY_BUDGET_MS = 4;

/* Everything in a round is answered at its end. This much work hides the cost of launching; more
 * would only add latency and leave the other lanes with nothing to overlap. */
static const double BATCH_MS = 2;
enum { BATCH_MAX_TASKS = 64, TURN_MAX_TASKS = 1024 };

/* Long jobs run one after another, since taking turns under overload would make them all late. Each
 * lets shorter ones pass for up to this many times its own length. */
enum { PATIENCE = 16 };

typedef struct {
    Executor *executor;
    TaskQueue *tasks;
    bool is_serial;
    Queue *queue;
    pthread_t thread;
    Round round;
} Lane;

static void record_launch(Executor *executor, const Launch *launch) {
    if (executor->backend->variants[launch->variant].is_transfer)
        return;
    distribution_add(&executor->launch_times, &MICROSECONDS_SCALE,
                     (uint64_t)(launch->elapsed_ms * 1000));
    double longest = executor->longest_launch_ms;
    while (
        launch->elapsed_ms > longest &&
        !atomic_compare_exchange_weak(&executor->longest_launch_ms, &longest, launch->elapsed_ms)) {
    }
}

void executor_fail(Executor *executor, const GError *cause) {
    GError *none = NULL, *copy = g_error_copy(cause);
    if (!atomic_compare_exchange_strong(&executor->failure, &none, copy))
        g_error_free(copy);
}

/* Returns the device's failure, whichever lane met it. */
static const GError *run_round(Lane *lane, Task *const *tasks, int32_t count) {
    Executor *executor = lane->executor;
    if (executor->failure)
        return executor->failure;

    Cursor *cursors[TURN_MAX_TASKS];
    for (int32_t index = 0; index < count; index++)
        cursors[index] = &tasks[index]->cursor;
    Round *round = &lane->round;
    pack_round(round, cursors, count, executor->costs, executor->budget_ms);

    /* A low-priority launch may wait behind quick rounds without end, and then its time says
     * nothing. */
    bool is_quick = lane->tasks == &executor->quick_tasks;
    uint64_t ended_before = executor->quick_rounds_ended;
    executor->quick_rounds_started += is_quick;
    g_autoptr(GError) error = NULL;
    bool ran = executor->backend->run(lane->queue, round->launches, round->launch_count, &error);
    executor->quick_rounds_ended += is_quick;
    bool telling = is_quick || executor->quick_rounds_started == ended_before;
    if (!ran) {
        executor_fail(executor, error);
        return executor->failure;
    }
    for (int32_t index = 0; index < round->launch_count; index++) {
        record_launch(executor, &round->launches[index]);
        if (telling)
            cost_model_observe(executor->costs, &round->launches[index]);
    }
    distribution_add(&executor->batch_sizes, &POWERS_OF_TWO_SCALE, (uint64_t)count);
    round_finish(round);
    return NULL;
}

static int32_t drop_unwanted(const ExecutorHooks *hooks, Task **tasks, int32_t count) {
    int32_t kept = 0;
    for (int32_t index = 0; index < count; index++) {
        if (hooks->should_stop(tasks[index]))
            hooks->ended(tasks[index], NULL);
        else
            tasks[kept++] = tasks[index];
    }
    return kept;
}

/* Unfinished tasks go back to the head of a queue. One that comes to a serial pass waits behind
 * those that are in it. */
static void requeue(const Lane *lane, Task *task) {
    Executor *executor = lane->executor;
    const Serial serial = cursor_serial(&task->cursor);
    if (serial && lane->tasks != &executor->serial_tasks[serial])
        task_queue_push(&executor->serial_tasks[serial], task);
    else if (serial)
        task_queue_push_first(lane->tasks, task);
    else if (executor_takes_long(executor, task->predicted_ms))
        task_queue_push_ranked(&executor->long_tasks, task);
    else
        task_queue_push_first(&executor->quick_tasks, task);
}

/* Tasks that go on are handed on first, since answering the others takes time. Backwards, so that
 * they keep their order. */
static void serve_batch(Lane *lane, Task **tasks, int32_t count) {
    Executor *executor = lane->executor;
    count = drop_unwanted(&executor->hooks, tasks, count);
    const GError *failure = count > 0 ? run_round(lane, tasks, count) : NULL;
    for (int32_t index = count - 1; !failure && index >= 0; index--) {
        if (!cursor_finished(&tasks[index]->cursor))
            requeue(lane, g_steal_pointer(&tasks[index]));
    }
    for (int32_t index = 0; index < count; index++) {
        if (tasks[index])
            executor->hooks.ended(tasks[index], failure);
    }
}

static void *lane_main(void *argument) {
    Lane *lane = argument;
    const double batch_ms = lane->is_serial ? INFINITY : MIN(BATCH_MS, lane->executor->budget_ms);
    const int32_t most = lane->is_serial ? TURN_MAX_TASKS : BATCH_MAX_TASKS;
    Task *tasks[TURN_MAX_TASKS];
    int32_t count;
    while ((count = task_queue_take(lane->tasks, tasks, most, batch_ms)) > 0) {
        progress_promise(lane->executor->arena ? "a GPU lane" : "a CPU lane",
                         g_get_monotonic_time());
        serve_batch(lane, tasks, count);
        progress_rest();
    }
    return NULL;
}

static bool start_lane(Executor *executor, TaskQueue *tasks, GError **error) {
    Backend *backend = executor->backend;
    g_autofree Lane *lane = g_new0(Lane, 1);
    lane->executor = executor;
    lane->tasks = tasks;
    lane->is_serial = tasks != &executor->quick_tasks && tasks != &executor->long_tasks;
    lane->queue = backend->open_queue(backend, tasks != &executor->quick_tasks, error);
    if (!lane->queue)
        return false;
    int status = pthread_create(&lane->thread, NULL, lane_main, lane);
    if (status != 0) {
        backend->close_queue(lane->queue);
        return fail(error, ERROR_OVERLOADED, "cannot start a lane: %s", g_strerror(status));
    }
    pthread_setname_np(lane->thread, "prismd-lane");
    g_ptr_array_add(executor->lanes, g_steal_pointer(&lane));
    return true;
}

static void join_lane(void *argument) {
    Lane *lane = argument;
    pthread_join(lane->thread, NULL);
    lane->executor->backend->close_queue(lane->queue);
    g_free(lane);
}

Executor *executor_new(Backend *backend, double budget_ms, ExecutorHooks hooks, GError **error) {
    if (budget_ms == 0)
        budget_ms = backend->device.has_watchdog ? DISPLAY_BUDGET_MS : DEFAULT_BUDGET_MS;
    Executor *executor = g_new0(Executor, 1);
    executor->backend = backend;
    executor->arena = backend->memory ? arena_new(backend->memory, backend->memory_bytes) : NULL;
    executor->costs = cost_model_new(backend, budget_ms);
    executor->budget_ms = budget_ms;
    executor->hooks = hooks;
    executor->lanes = g_ptr_array_new_with_free_func(join_lane);
    task_queue_init(&executor->quick_tasks);
    task_queue_init(&executor->long_tasks);
    for (Serial serial = 0; serial < SERIAL_COUNT; serial++)
        task_queue_init(&executor->serial_tasks[serial]);

    bool started = start_lane(executor, &executor->long_tasks, error);
    for (int32_t lane = 0; started && lane < backend->lanes; lane++)
        started = start_lane(executor, &executor->quick_tasks, error);
    for (Serial serial = 1; started && backend->memory && serial < SERIAL_COUNT; serial++)
        started = start_lane(executor, &executor->serial_tasks[serial], error);
    if (!started)
        g_clear_pointer(&executor, executor_free);
    return executor;
}

void executor_free(Executor *executor) {
    if (!executor)
        return;
    task_queue_close(&executor->quick_tasks);
    task_queue_close(&executor->long_tasks);
    for (Serial serial = 0; serial < SERIAL_COUNT; serial++)
        task_queue_close(&executor->serial_tasks[serial]);
    g_ptr_array_unref(executor->lanes);
    task_queue_clear(&executor->quick_tasks);
    task_queue_clear(&executor->long_tasks);
    for (Serial serial = 0; serial < SERIAL_COUNT; serial++)
        task_queue_clear(&executor->serial_tasks[serial]);
    cost_model_free(executor->costs);
    arena_free(executor->arena);
    if (executor->failure)
        g_error_free(executor->failure);
    g_free(executor);
}

void executor_submit(Executor *executor, Task *task, const Graph *graph) {
    task->cursor = cursor_start(graph);
    task->predicted_ms = cost_model_predict_ms(executor->costs, graph);
    task->rank = g_get_monotonic_time() + (int64_t)(task->predicted_ms * 1000 * PATIENCE);
    if (executor_takes_long(executor, task->predicted_ms))
        task_queue_push_ranked(&executor->long_tasks, task);
    else
        task_queue_push(&executor->quick_tasks, task);
}
