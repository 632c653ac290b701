/* A job from its admission to its answer. Between them it goes through job_codecs.c, job_video.c
 * and job_review.c; codecs that the plan has as steps need no codec thread. */
#include "engine/job.h"

static const double AMPLE_BACKLOG_MS = 20;

bool job_is_overdue(const Job *job, GError **error) {
    if ((job->whole ? job->whole : job)->abandoned)
        return !fail(error, ERROR_DEADLINE, "the client left before the job had finished");
    int64_t cutoff = job->engine->cutoff;
    if (g_get_monotonic_time() <= MIN(job->deadline, cutoff))
        return false;
    if (cutoff < job->deadline)
        fail(error, ERROR_STOPPING, "the server stopped before the job could finish; try again");
    else
        fail(error, ERROR_DEADLINE,
             "the job passed its timeout of %g s; ask for less work or raise timeout",
             job->engine->options.timeout_seconds);
    return true;
}

void job_record_stage(Job *job, Stage stage, double milliseconds, Hardware hardware) {
    job->outcome.timings[stage].milliseconds += milliseconds;
    job->outcome.timings[stage].hardware = hardware;
}

void job_start_clock(Job *job) {
    job->created = g_get_monotonic_time();
    job->deadline = job->created + (int64_t)(job->engine->options.timeout_seconds * G_USEC_PER_SEC);
}

void job_abandon(Job *job) {
    job->abandoned = true;
}

/* Ending */

static void remove_loads(const Job *job) {
    load_remove(job->codec_load);
    load_remove(job->video_load);
    load_remove(job->steps_load);
}

static void drop_decoded(Job *job) {
    host_pool_give(job->engine->pool, g_steal_pointer(&job->kept_memory), job->kept_bytes);
    job->kept_bytes = 0;
    for (int32_t index = 0; index < job->input_count; index++)
        job->inputs[index].decoded = NULL;
}

static void leave(Job *job) {
    drop_decoded(job);
    remove_loads(job);
    admission_leave(&job->engine->admission, &job->claim, job->reply_bytes);
}

void job_give_back_host_memory(Job *job) {
    host_pool_give(job->engine->pool, g_steal_pointer(&job->host_memory), job->host_bytes);
}

static void hand_back(Job *job) {
    Engine *engine = job->engine;
    job->done(job->context);
    engine->unanswered--;
}

static void answer(Job *job) {
    if (job->whole) {
        job->done(job->context);
        return;
    }
    Engine *engine = job->engine;
    JobOutcome *outcome = &job->outcome;
    double waited = milliseconds_since(job->created);
    for (Stage stage = STAGE_DECODE; stage < STAGE_COUNT; stage++)
        waited -= outcome->timings[stage].milliseconds;
    job_record_stage(job, STAGE_QUEUE, MAX(waited, 0), HARDWARE_NONE);
    for (Stage stage = 0; !outcome->error && stage < STAGE_COUNT; stage++) {
        const StageTiming *timing = &outcome->timings[stage];
        distribution_add(&engine->stage_times[stage][timing->hardware], &MICROSECONDS_SCALE,
                         (uint64_t)(timing->milliseconds * 1000));
    }
    atomic_fetch_add(outcome->error ? &engine->jobs_failed : &engine->jobs_succeeded, 1);
    hand_back(job);
}

void job_fail(Job *job) {
    job_give_back_host_memory(job);
    leave(job);
    answer(job);
}

void job_succeed(Job *job, size_t held_bytes) {
    job->reply_bytes = held_bytes;
    leave(job);
    answer(job);
}

void job_fail_overdue(Job *job) {
    job_is_overdue(job, &job->outcome.error);
    job_fail(job);
}

bool job_is_unfinished(const Job *job) {
    return !job->outcome.error && !job->outcome.results && !job_ends_with_header(job);
}

const JobOutcome *job_outcome(const Job *job) {
    return &job->outcome;
}

void job_free(Job *job) {
    if (!job)
        return;
    for (int32_t index = 0; index < PIPELINE_MAX_RENDITIONS; index++) {
        g_clear_pointer(&job->results[index].body, g_bytes_unref);
        g_clear_pointer(&job->alphas[index], g_bytes_unref);
    }
    job_give_back_host_memory(job);
    admission_drop_reply(&job->engine->admission, job->reply_bytes);
    g_clear_error(&job->outcome.error);
    g_free(job->outcome.measures);
    plan_free(job->plan);
    text_masks_clear(&job->texts);
    video_free(job->video);
    if (!job_shares_answers(job))
        g_slist_free_full(job->answers, (GDestroyNotify)g_bytes_unref);
    for (int32_t index = 0; index < job->input_count; index++)
        input_clear(&job->inputs[index]);
    pipeline_free(job->pipeline);
    g_free(job);
}

/* Admission */

static void add_loads(const Job *job) {
    load_add(job->codec_load);
    load_add(job->video_load);
    load_add(job->steps_load);
}

static double wait_for_ms(Load load) {
    return load.backlog ? backlog_ms(load.backlog) : 0;
}

static bool check_wait(const Job *job, Load load, GError **error) {
    const double wait_ms = wait_for_ms(load);
    return wait_ms <= longest_wait_ms(job->engine) ||
           fail(error, ERROR_OVERLOADED,
                "the work ahead would take about %.2g s, which is over a quarter of timeout; try "
                "again shortly",
                wait_ms / 1000);
}

static bool check_waits(const Job *job, GError **error) {
    return check_wait(job, job->codec_load, error) && check_wait(job, job->video_load, error) &&
           check_wait(job, job->steps_load, error);
}

static bool enter(Job *job, void (*done)(void *context), void *context, GError **error) {
    job->done = done;
    job->context = context;
    job->engine->unanswered++;
    if (!check_waits(job, error))
        return false;
    add_loads(job);
    if (admission_enter(&job->engine->admission, &job->claim, error))
        return true;
    remove_loads(job);
    return false;
}

void job_submit(Job *job, void (*done)(void *context), void *context) {
    if (job_ends_with_header(job))
        done(context);
    else if (!enter(job, done, context, &job->outcome.error))
        answer(job);
}

void job_submit_part(Job *part, void (*done)(void *context), void *context) {
    part->done = done;
    part->context = context;
    add_loads(part);
    admission_enter(&part->engine->admission, &part->claim, NULL);
}

/* A short queue keeps a GPU busy. Slow jobs on the CPU need more than one for each thread. */
static bool has_enough_work(const Job *job) {
    const Engine *engine = job->engine;
    const uint32_t jobs = engine->admission.jobs;
    const double decoding_ms = MAX(wait_for_ms(job->codec_load), wait_for_ms(job->video_load));
    const double wait_ms = MAX(decoding_ms, wait_for_ms(job->steps_load));
    return jobs >= engine->admission.max_jobs * 3 / 4 || engine_has_long_queue(engine) ||
           wait_ms > longest_wait_ms(engine) / 2 ||
           (wait_ms > AMPLE_BACKLOG_MS && jobs > (uint32_t)engine->options.threads * 3 / 2);
}

bool job_offer(Job *job, bool yields, void (*done)(void *context), void *context) {
    if (yields && has_enough_work(job))
        return false;
    job->is_offered = true;
    job_start_clock(job);
    if (enter(job, done, context, &job->outcome.error))
        return true;
    if (job->outcome.error->code != ERROR_OVERLOADED) {
        answer(job);
        return true;
    }
    g_clear_error(&job->outcome.error);
    job->engine->unanswered--;
    return false;
}

size_t job_host_bytes(const Job *job) {
    return job->claim.host_bytes;
}

void job_go_on_from_header(Job *job) {
    if (job_ends_with_header(job)) {
        leave(job);
        hand_back(job);
        return;
    }
    remove_loads(job);
    Claim claim;
    GError **error = &job->outcome.error;
    const bool planned =
        job_plan(job, &claim, error) && (job->is_offered || check_waits(job, error));
    add_loads(job);
    if (!planned) {
        job_fail(job);
    } else if (job->is_offered) {
        leave(job);
        job->claim = claim;
        hand_back(job);
    } else {
        admission_exchange(&job->engine->admission, &job->claim, claim, false);
    }
}

/* Decoded pixels lie at the start of the job's memory, and the rest of it is given back. */
static void keep_decoded(Job *job) {
    const Plan *plan = job->plan;
    size_t bytes = 0;
    for (int32_t index = 0; index < plan->input_count; index++) {
        if (plan->inputs[index].decoding != DECODING_ON_CPU)
            continue;
        const Image pixels = graph_image(plan->graph, plan->inputs[index].decoded);
        job->inputs[index].decoded = pixels.data;
        bytes = MAX(bytes, (size_t)(pixels.data - job->host_memory) + image_bytes(&pixels));
    }
    if (bytes == 0)
        return;
    job->kept_memory = g_steal_pointer(&job->host_memory);
    job->kept_bytes = host_pool_shrink(job->engine->pool, job->kept_memory, job->host_bytes, bytes);
}

static bool plan_again(Job *job, Claim *claim, GError **error) {
    remove_loads(job);
    const bool planned = job_plan(job, claim, error);
    add_loads(job);
    return planned;
}

/* A job that held memory while it waited for more could deadlock. So if it must wait, it gives up
 * its pixels, and decodes them again. */
void job_repeat(Job *job) {
    Admission *admission = &job->engine->admission;
    /* Streams lie in the memory that is given back. What the CPU has written stands. */
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        if (job->plan->results[index].encoded)
            g_clear_pointer(&job->results[index].body, g_bytes_unref);
        job->hints[index].needs_cpu |= job->results[index].body != NULL;
    }
    job->task.cursor = (Cursor){0}; /* the next plan may have no steps */
    if (job->host_memory && !job->kept_memory && plan_may_repeat(job->plan))
        keep_decoded(job);
    job_give_back_host_memory(job);
    Claim claim;
    if (job->kept_memory && plan_again(job, &claim, NULL) &&
        admission_try_exchange(admission, &job->claim, claim))
        return;
    drop_decoded(job);
    if (plan_again(job, &claim, &job->outcome.error))
        admission_exchange(admission, &job->claim, claim, true);
    else
        job_fail(job);
}

void job_encode_again(Job *job) {
    Plan *plan = job->plan;
    bool is_chosen[PIPELINE_MAX_RENDITIONS];
    for (int32_t index = 0; index < plan->result_count; index++)
        is_chosen[index] = plan->results[index].encoded && !job->results[index].body;
    if (!plan_encode_again(plan, is_chosen, job->executor->backend)) {
        job_repeat(job);
        return;
    }
    graph_bind(plan->graph, job->host_memory, job->claim.device_memory);
    executor_submit(job->executor, &job->task, plan->graph);
}

/* Host memory is claimed at admission but taken only when work starts, so that jobs which wait for
 * a codec thread do not use up the pinned pool. */
bool job_bind_memory(Job *job) {
    job->host_memory = host_pool_take(job->engine->pool, job->host_bytes);
    if (!job->host_memory)
        return fail(&job->outcome.error, ERROR_OVERLOADED,
                    "the machine is out of memory; try again shortly");
    Graph *graph = job->plan->graph;
    graph_bind(graph, job->host_memory,
               job->claim.arena ? job->claim.device_memory
                                : job->host_memory + graph_space_bytes(graph, SPACE_HOST));
    return true;
}

static bool claim_is_overdue(const void *owner) {
    return job_is_overdue(owner, NULL);
}

/* A plan with no steps goes to a codec thread too, which then encodes. */
static bool needs_codec_first(const Plan *plan) {
    bool needs_codec = graph_step_count(plan->graph) == 0;
    for (int32_t index = 0; index < plan->input_count; index++)
        needs_codec |= plan_input_needs_cpu(&plan->inputs[index]);
    return needs_codec;
}

static void claim_decided(void *owner) {
    Job *job = owner;
    if (!job->claim.held) {
        job_fail_overdue(job);
    } else if (!job->is_probed) {
        /* Headers go first, so that the backlog soon counts the work that they announce. */
        job->next_work = CODEC_PROBE;
        task_queue_push_first(&job->codecs->tasks, &job->task);
    } else if (!text_masks_are_drawn(&job->texts)) {
        job->next_work = CODEC_DRAW;
        task_queue_push(&job->codecs->tasks, &job->task);
    } else if (job_is_whole(job)) {
        job->next_work = CODEC_FRAMES;
        task_queue_push(&job->codecs->tasks, &job->task);
    } else if (job->video_pool) {
        video_pool_submit(job->video_pool, &job->task);
    } else if (needs_codec_first(job->plan)) {
        job->next_work = CODEC_DECODE;
        task_queue_push(&job->codecs->tasks, &job->task);
    } else if (job_bind_memory(job)) {
        executor_submit(job->executor, &job->task, job->plan->graph);
    } else {
        job_fail(job);
    }
}

const AdmissionHooks JOB_ADMISSION_HOOKS = {claim_is_overdue, claim_decided};
