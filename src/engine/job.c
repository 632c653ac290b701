/* The way of one job: plan, admission, decoding, the steps, encoding, answer. One thread has the
 * job at a time, and must not touch it after handing it on. */
#include "engine/internal.h"
#include "pipeline/plan.h"

struct Job {
    Task task; /* first, so that a task is its job */
    Engine *engine;
    Pipeline *pipeline;
    Encoded input;
    int64_t created, deadline;
    void (*done)(void *context);
    void *context;

    Executor *executor;
    Plan *plan;
    Claim claim;
    uint8_t *host_memory;
    size_t host_bytes;
    Stage next_codec_stage;
    JobOutcome outcome;
};

static bool is_overdue(const Job *job) {
    return g_get_monotonic_time() > MIN(job->deadline, job->engine->cutoff);
}

static void record_stage(Job *job, Stage stage, int64_t started, const char *place) {
    double milliseconds = (double)(g_get_monotonic_time() - started) / 1000;
    job->outcome.timings[stage] = (StageTiming){milliseconds, place};
}

/* Planning */

static bool plan_for(Job *job, Executor *executor, const ImageHeader *header, GError **error) {
    Plan *plan =
        plan_new(job->pipeline, header, executor->backend, job->engine->options.max_pixels, error);
    if (!plan)
        return false;
    plan_free(job->plan);
    job->plan = plan;
    job->executor = executor;
    return true;
}

static bool plan_for_cpu_instead(Job *job, GError **error) {
    job->engine->cpu_fallbacks++;
    return plan_for(job, job->engine->cpu, &job->plan->header, error);
}

static size_t workspace_bytes(const Job *job) {
    return graph_space_bytes(job->plan->graph, SPACE_WORKSPACE);
}

static bool make_claim(Job *job, Claim *claim, GError **error) {
    const Plan *plan = job->plan;
    Arena *arena = job->executor->arena;
    job->host_bytes =
        graph_space_bytes(plan->graph, SPACE_HOST) + (arena ? 0 : workspace_bytes(job));
    const PlanResult *result = &plan->results[0];
    size_t encoder_bytes =
        codec_for(result->encoding.format)->encoder_bytes(&result->pixels.image, &result->encoding);
    *claim = (Claim){.link.data = job,
                     .host_bytes = job->host_bytes + MAX(plan->header.decoder_bytes, encoder_bytes),
                     .arena = arena,
                     .device_bytes = workspace_bytes(job)};

    size_t limit = job->engine->admission.host_limit;
    if (claim->host_bytes <= limit)
        return true;
    g_autofree char *needed = g_format_size_full(claim->host_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *allowed = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "this %dx%d image needs %s of memory and jobs may use %s; send a smaller image or "
                "raise host-memory",
                plan->header.width, plan->header.height, needed, allowed);
}

Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error) {
    g_autoptr(Job) job = g_new0(Job, 1);
    job->engine = engine;
    job->pipeline = pipeline;
    job->input = input;
    job->created = g_get_monotonic_time();
    job->deadline = job->created + (int64_t)(engine->options.timeout_seconds * G_USEC_PER_SEC);

    ImageHeader header;
    if (!codec_read_header(input, &header, error) ||
        !plan_for(job, engine->gpu ? engine->gpu : engine->cpu, &header, error))
        return NULL;
    bool gpu_refuses =
        job->executor == engine->gpu &&
        (engine->device_lost || workspace_bytes(job) > arena_capacity(engine->gpu->arena));
    if ((gpu_refuses && !plan_for_cpu_instead(job, error)) || !make_claim(job, &job->claim, error))
        return NULL;
    return g_steal_pointer(&job);
}

/* Ending */

static void answer(Job *job) {
    Engine *engine = job->engine;
    JobOutcome *outcome = &job->outcome;
    record_stage(job, STAGE_QUEUE, job->created, NULL);
    for (Stage stage = STAGE_DECODE; stage < STAGE_COUNT; stage++)
        outcome->timings[STAGE_QUEUE].milliseconds -= outcome->timings[stage].milliseconds;
    /* A slow reader then holds back new uploads, and never a job that was accepted. */
    if (outcome->body)
        budget_charge(&engine->body_budget, g_bytes_get_size(outcome->body));
    atomic_fetch_add(outcome->error ? &engine->jobs_failed : &engine->jobs_succeeded, 1);
    job->done(job->context);
    engine->unanswered--;
}

static void finish(Job *job) {
    host_pool_give(job->engine->pool, g_steal_pointer(&job->host_memory), job->host_bytes);
    admission_leave(&job->engine->admission, &job->claim);
    answer(job);
}

static void finish_overdue(Job *job) {
    if (job->engine->cutoff < job->deadline)
        fail(&job->outcome.error, ERROR_STOPPING,
             "the server stopped before the job could finish; try again");
    else
        fail(
            &job->outcome.error, ERROR_DEADLINE,
            "the job did not finish within the timeout of %g s; ask for less work or raise timeout",
            job->engine->options.timeout_seconds);
    finish(job);
}

const JobOutcome *job_outcome(const Job *job) {
    return &job->outcome;
}

void job_free(Job *job) {
    if (!job)
        return;
    if (job->outcome.body) {
        budget_refund(&job->engine->body_budget, g_bytes_get_size(job->outcome.body));
        g_bytes_unref(job->outcome.body);
    }
    g_clear_error(&job->outcome.error);
    plan_free(job->plan);
    pipeline_free(job->pipeline);
    g_free(job);
}

/* Admission */

void job_submit(Job *job, void (*done)(void *context), void *context) {
    job->done = done;
    job->context = context;
    job->engine->unanswered++;
    GError *refusal = NULL;
    if (!admission_enter(&job->engine->admission, &job->claim, &refusal)) {
        job->outcome.error = refusal;
        answer(job);
    }
}

static bool claim_is_overdue(const void *owner) {
    return is_overdue(owner);
}

static void claim_decided(void *owner) {
    Job *job = owner;
    if (!job->claim.held) {
        finish_overdue(job);
        return;
    }
    job->next_codec_stage = STAGE_DECODE;
    task_queue_push(&job->engine->codec_tasks, &job->task);
}

const AdmissionHooks JOB_ADMISSION_HOOKS = {claim_is_overdue, claim_decided};

/* Codecs */

/* Host memory is claimed at admission but taken only now, so that jobs which wait for a codec
 * thread do not use up the pinned pool. */
static bool bind_memory(Job *job) {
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

static bool decode(Job *job) {
    int64_t started = g_get_monotonic_time();
    const Plan *plan = job->plan;
    Image target = graph_image(plan->graph, plan->decoded);
    bool decoded = codec_for(plan->header.format)->decode(job->input, &target, &job->outcome.error);
    record_stage(job, STAGE_DECODE, started, "cpu");
    return decoded;
}

static void encode_and_finish(Job *job) {
    int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[0];
    Image pixels = graph_image(job->plan->graph, result->pixels);
    JobOutcome *outcome = &job->outcome;
    outcome->format = result->encoding.format;
    outcome->width = pixels.width;
    outcome->height = pixels.height;
    outcome->body = codec_for(outcome->format)->encode(&pixels, &result->encoding, &outcome->error);
    record_stage(job, STAGE_ENCODE, started, "cpu");
    finish(job);
}

void job_run_codec(Task *task) {
    Job *job = (Job *)task;
    if (is_overdue(job)) {
        finish_overdue(job);
    } else if (job->next_codec_stage == STAGE_ENCODE) {
        encode_and_finish(job);
    } else if (!bind_memory(job) || !decode(job)) {
        finish(job);
    } else if (graph_step_count(job->plan->graph) > 0) {
        executor_submit(job->executor, task, job->plan->graph);
    } else {
        job->outcome.timings[STAGE_FILTER] = (StageTiming){0, "cpu"};
        encode_and_finish(job);
    }
}

/* Steps */

static void redo_on_cpu(Job *job, const GError *cause) {
    Engine *engine = job->engine;
    if (!atomic_exchange(&engine->device_lost, true)) {
        g_warning("the GPU is lost, and accepted work goes to the CPU: %s", cause->message);
        if (engine->options.on_device_lost)
            engine->options.on_device_lost(engine->options.context);
    }
    /* A hung device may still write to this memory, so it is never reused. */
    job->host_memory = NULL;
    Claim claim;
    if (plan_for_cpu_instead(job, &job->outcome.error) &&
        make_claim(job, &claim, &job->outcome.error))
        admission_exchange(&engine->admission, &job->claim, claim);
    else
        finish(job);
}

static bool task_is_overdue(const Task *task) {
    return is_overdue((const Job *)task);
}

static void task_ended(Task *task, const GError *error) {
    Job *job = (Job *)task;
    if (error && job->executor == job->engine->gpu) {
        redo_on_cpu(job, error);
    } else if (error) {
        job->outcome.error = g_error_copy(error);
        finish(job);
    } else if (!cursor_finished(&task->cursor)) {
        finish_overdue(job);
    } else {
        record_stage(job, STAGE_FILTER, task->started, job->executor->backend->place);
        /* Encoding goes before decoding, because it frees memory. */
        job->next_codec_stage = STAGE_ENCODE;
        task_queue_push_first(&job->engine->codec_tasks, task);
    }
}

const ExecutorHooks JOB_EXECUTOR_HOOKS = {task_is_overdue, task_ended};
