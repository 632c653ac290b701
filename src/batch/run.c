/* Members move through four marks. An item is prepared, then started once its job is planned and
 * taken, then collected once it and all before it are finished, then reported once its sample is
 * collected. Those that are prepared and not collected are active, and bound the batch's
 * memory. */
#include "batch/run.h"

#include "base/wait.h"

enum {
    MAX_ACTIVE_ITEMS = 256,
    MAX_PLANS_AHEAD = 64,
    MAX_READ_AHEAD_BYTES = 128 << 20,
    GATHER_MICROSECONDS = 2000,
};

typedef struct {
    Report *report;
    Contents *contents;
    Batches *batches;
    const BatchKeys *keys;
    Pipeline *pipeline;
    BatchItem **items;
    uint32_t count, prepared, started, collected, reported;
    bool plans_ahead; /* once a header has needed the sandbox, which takes a while */
    size_t active_job_bytes, active_input_bytes;
    Spool parked;
    uint32_t parked_until; /* no item from here on is parked */

    uint32_t submitted;
    pthread_mutex_t lock;
    pthread_cond_t progressed;
    _Atomic uint32_t finished;
    uint32_t wake_at; /* this many finished */
} BatchRun;

/* Starting */

static void take_back(void *context) {
    BatchItem *item = context;
    BatchRun *run = item->owner;
    pthread_mutex_lock(&run->lock);
    item->is_finished = !job_is_unfinished(item->job);
    item->is_in_engine = false;
    if (++run->finished == run->wake_at)
        pthread_cond_signal(&run->progressed);
    pthread_mutex_unlock(&run->lock);
}

/* Running batches divide half of the engine among them. A lone item may exceed its batch's share.
 */
static Capacity share_of_engine(const BatchRun *run) {
    const Capacity whole = engine_capacity(run->batches->options.engine);
    const unsigned parts = 2 * run->batches->running;
    return (Capacity){MIN(whole.jobs / parts, MAX_ACTIVE_ITEMS), whole.job_bytes / parts};
}

static bool charge_input(const BatchRun *run, size_t bytes) {
    const size_t share = run->batches->bodies->limit / 4 / run->batches->running;
    return (run->prepared == run->collected ||
            run->active_input_bytes + bytes <= MIN(share, MAX_READ_AHEAD_BYTES)) &&
           budget_try_charge(run->batches->bodies, bytes);
}

/* Prepares nothing if there is no memory for the item yet. */
static bool prepare_next(BatchRun *run, GError **error) {
    Member *member = contents_member(run->contents, run->prepared);
    const size_t bytes = batch_item_needs_buffer(run->contents, member) ? member->size : 0;
    if (bytes > 0 && !charge_input(run, bytes))
        return true;
    run->active_input_bytes += bytes;
    BatchItem *item = run->items[run->prepared++] = g_new(BatchItem, 1);
    *item =
        (BatchItem){.member = member, .owner = run, .input_bytes = bytes, .is_charged = bytes > 0};
    return batch_item_prepare(item, run->contents, run->keys, run->pipeline, error);
}

static bool offer(BatchRun *run, BatchItem *item, bool yields) {
    item->is_in_engine = true;
    if (!job_offer(item->job, yields, take_back, item)) {
        item->is_in_engine = false;
        return false;
    }
    run->submitted++;
    return true;
}

/* Returns false if the engine has no room to plan the item. */
static bool have_planned(BatchRun *run, BatchItem *item) {
    if (item->is_in_engine || item->is_finished || job_is_planned(item->job))
        return true;
    run->plans_ahead = true;
    return offer(run, item, false);
}

static bool start(BatchRun *run, BatchItem *item, Capacity share) {
    if (item->is_in_engine)
        return false;
    if (item->is_finished)
        return true;
    if (!job_is_planned(item->job))
        return false;
    const bool is_alone = run->started == run->collected;
    item->job_bytes = job_host_bytes(item->job);
    if ((!is_alone && run->active_job_bytes + item->job_bytes > share.job_bytes) ||
        !offer(run, item, !is_alone))
        return false;
    run->active_job_bytes += item->job_bytes;
    return true;
}

static bool may_prepare(const BatchRun *run, Capacity share) {
    return run->prepared < run->count && run->prepared - run->collected < MAX(share.jobs, 1) &&
           run->prepared - run->started < (run->plans_ahead ? MAX_PLANS_AHEAD : 1);
}

static bool start_items(BatchRun *run, GError **error) {
    const Capacity share = share_of_engine(run);
    for (;;) {
        const uint32_t prepared = run->prepared;
        const bool has_room =
            run->started == prepared || have_planned(run, run->items[prepared - 1]);
        while (run->started < prepared && start(run, run->items[run->started], share))
            run->started++;
        if (!has_room || !may_prepare(run, share))
            return true;
        if (!prepare_next(run, error))
            return false;
        if (run->prepared == prepared)
            return true;
    }
}

/* Collecting */

static bool park(BatchRun *run, uint32_t index, GError **error) {
    run->parked_until = MAX(run->parked_until, index + 1);
    return batch_item_park(run->items[index], &run->parked, error);
}

static bool report_whole_samples(BatchRun *run, GError **error) {
    while (run->reported < run->collected &&
           run->items[run->reported]->member->sample_end < run->collected) {
        if (!report_add(run->report, run->items[run->reported], error))
            return false;
        batch_item_free(g_steal_pointer(&run->items[run->reported++]), run->batches);
    }
    if (run->parked.size > 0 && run->reported >= run->parked_until)
        spool_clear(&run->parked);
    return true;
}

/* take_back writes to an item until it has left the engine, so it must not be freed before. */
static bool can_collect(const BatchRun *run) {
    if (run->collected >= run->started)
        return false;
    const BatchItem *item = run->items[run->collected];
    return !item->is_in_engine && item->is_finished;
}

static bool collect_items(BatchRun *run, GError **error) {
    while (can_collect(run)) {
        const uint32_t index = run->collected++;
        BatchItem *item = run->items[index];
        batch_item_settle(item);
        if (g_error_matches(item->error, PRISMD_ERROR, ERROR_STOPPING))
            return fail(error, ERROR_STOPPING, "%s", item->error->message);
        run->active_job_bytes -= item->job_bytes;
        run->active_input_bytes -= item->input_bytes;
        if (item->error)
            contents_member(run->contents, item->member->sample_end)->sample_failed = true;
        if (!report_whole_samples(run, error) ||
            (run->reported <= index && !park(run, index, error)))
            return false;
    }
    return true;
}

/* Waiting */

/* Finished items that wait for a slow reader, or for an earlier item, must not keep other jobs out
 * of the engine, least of all that earlier item. */
static bool handle_stall(void *context, GError **error) {
    BatchRun *run = context;
    if (!contents_check_wanted(run->contents, error))
        return false;
    Engine *engine = run->batches->options.engine;
    if (engine_status(engine).jobs_waiting == 0 && !engine_memory_is_short(engine))
        return true;
    for (uint32_t index = run->collected; index < run->started; index++) {
        if (run->items[index]->is_finished && !park(run, index, error))
            return false;
    }
    return true;
}

static bool await_finished(BatchRun *run, uint32_t count, int64_t microseconds) {
    const struct timespec until = time_after(microseconds);
    pthread_mutex_lock(&run->lock);
    run->wake_at = count;
    while (run->finished < count && wait_until(&run->progressed, &run->lock, &until)) {
    }
    const bool reached = run->finished >= count;
    pthread_mutex_unlock(&run->lock);
    return reached;
}

/* Waking costs more than a small item does, so half of the running ones are awaited. With no
 * job of its own in the engine, the batch waits for others to make room. */
static bool await_progress(BatchRun *run, uint32_t seen, GError **error) {
    ring_publish(run->report->writer.ring);
    const uint32_t running = run->submitted - seen;
    return await_finished(run, seen + MAX(running / 2, 1), GATHER_MICROSECONDS) || running == 0 ||
           await_finished(run, seen + 1, STALL_MICROSECONDS) || handle_stall(run, error);
}

static bool take_turn(BatchRun *run, GError **error) {
    const uint32_t seen = run->finished;
    if (!contents_check_wanted(run->contents, error) || !collect_items(run, error) ||
        !start_items(run, error))
        return false;
    return run->reported == run->count || can_collect(run) || await_progress(run, seen, error);
}

/* Finished items go at once, since the others may be waiting for their memory. */
static void abandon_items(BatchRun *run) {
    for (bool is_quiet = false; !is_quiet;) {
        is_quiet = await_finished(run, run->submitted, 0);
        for (uint32_t index = run->reported; index < run->prepared; index++) {
            BatchItem *item = run->items[index];
            if (item && item->is_in_engine)
                job_abandon(item->job);
            else
                batch_item_free(g_steal_pointer(&run->items[index]), run->batches);
        }
        await_finished(run, run->submitted, STALL_MICROSECONDS);
    }
}

bool run_items(Report *report, const BatchKeys *keys, Pipeline *pipeline, GError **error) {
    Batches *batches = report->contents->body->batches;
    BatchRun run = {.report = report,
                    .contents = report->contents,
                    .batches = batches,
                    .keys = keys,
                    .pipeline = pipeline,
                    .count = report->contents->members->len,
                    .parked.batches = batches,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .progressed = PTHREAD_COND_INITIALIZER};
    run.items = g_new0(BatchItem *, run.count);
    Ring *ring = report->writer.ring;
    const StallHandler outer = ring->stall;
    ring->stall = (StallHandler){handle_stall, &run};
    bool sound = true;
    while (sound && run.reported < run.count)
        sound = take_turn(&run, error);
    ring->stall = outer;

    abandon_items(&run);
    g_free(run.items);
    spool_clear(&run.parked);
    pthread_cond_destroy(&run.progressed);
    pthread_mutex_destroy(&run.lock);
    return sound;
}
