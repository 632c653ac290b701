/* The part of a job that runs on a codec thread. A file does not say how long it will take, so work
 * that outlasts its pool's limit is stopped, and begins again in a slower pool. */
#include "engine/job.h"

#include "base/interruption.h"
#include "base/progress.h"
#include "pipeline/seconds.h"

/* Every codec stops within about a second of being interrupted. */
static const int64_t LONGEST_OVERRUN = G_TIME_SPAN_MINUTE;

static bool interrupts(const void *context, GError **error) {
    const Job *job = context;
    return job_is_overdue(job, error) ||
           (g_get_monotonic_time() - job->work_started > job->codecs->time_limit &&
            !fail(error, ERROR_DEADLINE, "the work has outlasted its pool's limit"));
}

/* Work that is stopped shows at least that it is slow. */
static void record_codec(Job *job, Stage stage, CodecPace *pace, double pixels, int64_t started) {
    const double milliseconds = milliseconds_since(started);
    const GError *error = job->outcome.error;
    job_record_stage(job, stage, milliseconds, HARDWARE_CPU);
    if (!error ||
        (error->code == ERROR_DEADLINE && milliseconds > codec_pace_predict_ms(pace, pixels)))
        codec_pace_observe(pace, pixels, milliseconds);
}

static bool probe(Job *job) {
    const int64_t started = g_get_monotonic_time();
    const bool probed = job_probe(job, &job->outcome.error);
    job_record_stage(job, STAGE_DECODE, milliseconds_since(started), HARDWARE_CPU);
    return probed;
}

static bool draw_texts(Job *job) {
    const int64_t started = g_get_monotonic_time();
    const bool drawn = text_masks_draw(&job->texts, &job->outcome.error);
    job_record_stage(job, STAGE_FILTER, milliseconds_since(started), HARDWARE_CPU);
    g_prefix_error(&job->outcome.error, "text: ");
    return drawn;
}

/* Takes the idle processors. Jobs that ask at once may get the same ones, which they then share. */
static int32_t take_helpers(Engine *engine, size_t wanted) {
    const int32_t idle = engine->options.threads - engine->busy_threads;
    const int32_t helpers = (int32_t)MIN(wanted, (size_t)MAX(idle, 0));
    engine->busy_threads += helpers;
    return helpers;
}

static bool decode(Job *job, const PlanInput *input) {
    const int64_t started = g_get_monotonic_time();
    const ImageHeader *header = &input->header;
    const int32_t helpers = take_helpers(job->engine, header->helper_threads);
    const bool decoded = plan_decode_on_cpu(job->plan, input, (size_t)helpers, &job->outcome.error);
    job->engine->busy_threads -= helpers;
    record_codec(job, STAGE_DECODE, &job->engine->decoding_paces[header->format],
                 (double)header->width * header->height, started);
    return decoded;
}

static bool decode_all(Job *job) {
    const Plan *plan = job->plan;
    bool decoded = job->host_memory || job_bind_memory(job);
    for (int32_t index = 0; decoded && index < plan->input_count; index++) {
        decoded = !plan_input_needs_cpu(&plan->inputs[index]) || decode(job, &plan->inputs[index]);
        if (!decoded && job->inputs[index].name)
            second_blame(job->inputs[index].name, &job->outcome.error);
    }
    return decoded;
}

static bool encode(Job *job, int32_t index) {
    const int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[index];
    job->results[index].body = plan_encode_on_cpu(job->plan, result, &job->outcome.error);
    record_codec(job, STAGE_ENCODE, encoding_pace(job->engine, &result->encoding),
                 (double)result->width * result->height, started);
    return job->results[index].body != NULL;
}

/* It is short beside the stream's encoding, whose hardware the stage keeps. */
static bool encode_alpha(Job *job, int32_t index) {
    const int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[index];
    const Image alpha = graph_image(job->plan->graph, result->alpha);
    job->alphas[index] =
        codec_for(result->encoding.format)->encode_alpha(&alpha, &job->outcome.error);
    job_record_stage(job, STAGE_ENCODE, milliseconds_since(started),
                     job->outcome.timings[STAGE_ENCODE].hardware);
    return job->alphas[index] != NULL;
}

static bool encode_all(Job *job) {
    if (job_awaits_measures(job))
        job->outcome.measures = measuring_conclude(&job->plan->measuring, job->plan->graph);
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        if (job_awaits_alpha(job, index) && !encode_alpha(job, index))
            return false;
        if (plan_result_needs_cpu(&job->plan->results[index]) && !job->results[index].body &&
            (interrupted(&job->outcome.error) || !encode(job, index)))
            return false;
    }
    return true;
}

static bool work(Job *job) {
    if (job->next_work == CODEC_FRAMES) {
        job_advance_frames(job);
        return true;
    }
    if (job_is_overdue(job, &job->outcome.error))
        return false;
    if (job->next_work == CODEC_PROBE)
        return probe(job);
    if (job->next_work == CODEC_DRAW)
        return draw_texts(job);
    if (job->next_work == CODEC_DECODE) {
        if (!decode_all(job))
            return false;
        if (graph_step_count(job->plan->graph) > 0)
            return true;
        /* An earlier attempt may have run steps, to answer a question. */
        if (!job->answers)
            job_record_stage(job, STAGE_FILTER, 0, HARDWARE_CPU);
        job->next_work = CODEC_ENCODE;
    }
    return encode_all(job);
}

static void fail_or_restart(Job *job) {
    Engine *engine = job->engine;
    if (job->codecs->time_limit == INT64_MAX || job->outcome.error->code != ERROR_DEADLINE) {
        job_fail(job);
        return;
    }
    g_clear_error(&job->outcome.error);
    if (job_is_overdue(job, NULL)) {
        job_fail_overdue(job);
        return;
    }
    engine->codec_restarts++;
    job_demote(job);
    task_queue_push(&job->codecs->tasks, &job->task);
}

static void hand_on(Job *job, bool succeeded) {
    const CodecWork done = job->next_work;
    if (done == CODEC_FRAMES && job_go_on_with_frames(job))
        return;
    if (done == CODEC_FRAMES || !succeeded)
        fail_or_restart(job);
    else if (done == CODEC_PROBE)
        job_go_on_from_header(job);
    else if (done == CODEC_DRAW)
        job_repeat(job);
    else if (done == CODEC_DECODE)
        executor_submit(job->executor, &job->task, job->plan->graph);
    else
        job_review(job, NULL);
}

void job_run_codec(Task *task) {
    Job *job = (Job *)task;
    job->work_started = g_get_monotonic_time();
    progress_promise("a codec", job->deadline + LONGEST_OVERRUN);
    interruption_watch(interrupts, job);
    job->engine->busy_threads++;
    const bool succeeded = work(job);
    job->engine->busy_threads--;
    interruption_watch(NULL, NULL);
    hand_on(job, succeeded);
    progress_rest();
}
