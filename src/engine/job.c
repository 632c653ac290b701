/* The way of one job: admission, decoding, the steps, encoding, answer. Codecs that the plan has as
 * steps need no codec thread. */
#include "engine/job.h"

#include "image/stream.h"

static bool is_overdue(const Job *job) {
    return g_get_monotonic_time() > MIN(job->deadline, job->engine->cutoff);
}

static double milliseconds_since(int64_t start) {
    return (double)(g_get_monotonic_time() - start) / 1000;
}

/* Over several attempts, a stage has all their time and the place of the last. */
static void record_stage(Job *job, Stage stage, double milliseconds, const char *place) {
    job->outcome.timings[stage].milliseconds += milliseconds;
    job->outcome.timings[stage].place = place;
}

Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error) {
    g_autoptr(Job) job = g_new0(Job, 1);
    job->engine = engine;
    job->pipeline = pipeline;
    job->input = input;
    job->created = g_get_monotonic_time();
    job->deadline = job->created + (int64_t)(engine->options.timeout_seconds * G_USEC_PER_SEC);
    if (!codec_read_header(input, &job->header, error) || !job_plan(job, &job->claim, error))
        return NULL;
    return g_steal_pointer(&job);
}

/* Ending */

static void give_back_host_memory(Job *job) {
    host_pool_give(job->engine->pool, g_steal_pointer(&job->host_memory), job->host_bytes);
}

static void answer(Job *job) {
    Engine *engine = job->engine;
    JobOutcome *outcome = &job->outcome;
    double waited = milliseconds_since(job->created);
    for (Stage stage = STAGE_DECODE; stage < STAGE_COUNT; stage++)
        waited -= outcome->timings[stage].milliseconds;
    record_stage(job, STAGE_QUEUE, MAX(waited, 0), NULL);
    atomic_fetch_add(outcome->error ? &engine->jobs_failed : &engine->jobs_succeeded, 1);
    job->done(job->context);
    engine->unanswered--;
}

static void finish_failed(Job *job) {
    give_back_host_memory(job);
    admission_leave(&job->engine->admission, &job->claim);
    answer(job);
}

/* The reply moves to the bodies' budget, so that a slow reader holds back new uploads and never a
 * job that was accepted. */
static void finish_with(Job *job, GBytes *body, size_t held_bytes) {
    const PlanResult *result = &job->plan->results[0];
    JobOutcome *outcome = &job->outcome;
    outcome->body = body;
    outcome->format = result->encoding.format;
    outcome->width = result->width;
    outcome->height = result->height;
    job->reply_bytes = held_bytes;
    budget_charge(&job->engine->body_budget, held_bytes);
    admission_leave(&job->engine->admission, &job->claim);
    answer(job);
}

static void finish_overdue(Job *job) {
    if (job->engine->cutoff < job->deadline)
        fail(&job->outcome.error, ERROR_STOPPING,
             "the server stopped before the job could finish; try again");
    else
        fail(&job->outcome.error, ERROR_DEADLINE,
             "the job passed its timeout of %g s; ask for less work or raise timeout",
             job->engine->options.timeout_seconds);
    finish_failed(job);
}

const JobOutcome *job_outcome(const Job *job) {
    return &job->outcome;
}

void job_free(Job *job) {
    if (!job)
        return;
    g_bytes_unref(job->outcome.body);
    give_back_host_memory(job);
    budget_refund(&job->engine->body_budget, job->reply_bytes);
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

/* Starts again from the input, with what the last attempt has shown. */
static void retry(Job *job) {
    give_back_host_memory(job);
    Claim claim;
    if (job_plan(job, &claim, &job->outcome.error))
        admission_exchange(&job->engine->admission, &job->claim, claim);
    else
        finish_failed(job);
}

/* Host memory is claimed at admission but taken only when work starts, so that jobs which wait for
 * a codec thread do not use up the pinned pool. */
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

static bool claim_is_overdue(const void *owner) {
    return is_overdue(owner);
}

static void claim_decided(void *owner) {
    Job *job = owner;
    if (!job->claim.held) {
        finish_overdue(job);
    } else if (!job->plan->decodes) {
        job->next_codec_stage = STAGE_DECODE;
        task_queue_push(&job->engine->codec_tasks, &job->task);
    } else if (bind_memory(job)) {
        executor_submit(job->executor, &job->task, job->plan->graph);
    } else {
        finish_failed(job);
    }
}

const AdmissionHooks JOB_ADMISSION_HOOKS = {claim_is_overdue, claim_decided};

/* Codecs on the CPU */

static bool decode(Job *job) {
    int64_t started = g_get_monotonic_time();
    const Plan *plan = job->plan;
    Image target = graph_image(plan->graph, plan->decoded);
    bool decoded = codec_for(job->header.format)
                       ->decode(job->input, plan->reduction, &target, &job->outcome.error);
    record_stage(job, STAGE_DECODE, milliseconds_since(started), "cpu");
    return decoded;
}

static void encode_and_finish(Job *job) {
    int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[0];
    Image pixels = graph_image(job->plan->graph, result->output);
    GBytes *body =
        codec_for(result->encoding.format)->encode(&pixels, &result->encoding, &job->outcome.error);
    record_stage(job, STAGE_ENCODE, milliseconds_since(started), "cpu");
    give_back_host_memory(job);
    if (body)
        finish_with(job, body, g_bytes_get_size(body));
    else
        finish_failed(job);
}

void job_run_codec(Task *task) {
    Job *job = (Job *)task;
    if (is_overdue(job)) {
        finish_overdue(job);
    } else if (job->next_codec_stage == STAGE_ENCODE) {
        encode_and_finish(job);
    } else if (!bind_memory(job) || !decode(job)) {
        finish_failed(job);
    } else if (graph_step_count(job->plan->graph) > 0) {
        executor_submit(job->executor, task, job->plan->graph);
    } else {
        record_stage(job, STAGE_FILTER, 0, "cpu");
        encode_and_finish(job);
    }
}

/* Steps */

static void record_steps(Job *job) {
    const char *place = job->executor->backend->place;
    const double *times = job->task.cursor.primitive_ms;
    double all = 0, decoding = 0, encoding = 0;
    for (Primitive primitive = 0; primitive < PRIMITIVE_COUNT; primitive++)
        all += times[primitive];
    if (job->plan->decodes) {
        decoding = times[PRIMITIVE_UPLOAD] + times[PRIMITIVE_JPEG_DECODE];
        record_stage(job, STAGE_DECODE, decoding, place);
    }
    if (job->plan->results[0].encoded) {
        encoding = times[PRIMITIVE_JPEG_ENCODE] + times[PRIMITIVE_DELIVER];
        record_stage(job, STAGE_ENCODE, encoding, place);
    }
    record_stage(job, STAGE_FILTER, MAX(all - decoding - encoding, 0), place);
}

static void redo_on_cpu(Job *job, const GError *cause) {
    Engine *engine = job->engine;
    if (!atomic_exchange(&engine->device_lost, true)) {
        g_warning("the GPU is lost, and accepted work goes to the CPU: %s", cause->message);
        if (engine->options.on_device_lost)
            engine->options.on_device_lost(engine->options.context);
    }
    /* A hung device may still write to this memory, so it is never reused. */
    job->host_memory = NULL;
    retry(job);
}

/* The reply is sent from where the device wrote it. */
static void finish_with_stream(Job *job) {
    Image stream = graph_image(job->plan->graph, job->plan->results[0].output);
    size_t bytes = ((const StreamHeader *)stream.data)->bytes;
    if (bytes > stream_capacity(&stream)) {
        job->engine->encoder_retries++;
        job->stream_capacity = bytes;
        retry(job);
        return;
    }
    const uint8_t *file = stream.data + sizeof(StreamHeader);
    job->host_bytes = host_pool_shrink(job->engine->pool, job->host_memory, job->host_bytes,
                                       (size_t)(file + bytes - job->host_memory));
    finish_with(job, g_bytes_new_static(file, bytes), job->host_bytes);
}

static void steps_finished(Job *job) {
    record_steps(job);
    uint32_t irregularity = graph_irregularity(job->plan->graph);
    if (irregularity != 0) {
        g_debug("the GPU's decoder hands a file to the CPU, for reason %u", irregularity);
        job->engine->decoder_fallbacks++;
        job->needs_cpu_decoder = true;
        retry(job);
    } else if (job->plan->results[0].encoded) {
        finish_with_stream(job);
    } else {
        /* Encoding goes before decoding, because it frees memory. */
        job->next_codec_stage = STAGE_ENCODE;
        task_queue_push_first(&job->engine->codec_tasks, &job->task);
    }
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
        finish_failed(job);
    } else if (!cursor_finished(&task->cursor)) {
        finish_overdue(job);
    } else {
        steps_finished(job);
    }
}

const ExecutorHooks JOB_EXECUTOR_HOOKS = {task_is_overdue, task_ended};
