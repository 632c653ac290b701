/* The part of a job that runs on a codec thread. */
#include "engine/job.h"

#include "base/interruption.h"
#include "base/progress.h"

/* Some libraries cannot be interrupted, and a huge image can keep them for minutes. */
static const int64_t LONGEST_OVERRUN = 10 * G_TIME_SPAN_MINUTE;

static void record_codec(Job *job, Stage stage, CodecPace *pace, double pixels, int64_t started) {
    const double milliseconds = milliseconds_since(started);
    job_record_stage(job, stage, milliseconds, VENUE_CPU);
    if (!job->outcome.error)
        codec_pace_observe(pace, pixels, milliseconds);
}

static bool decode(Job *job) {
    int64_t started = g_get_monotonic_time();
    bool decoded = plan_decode_on_cpu(job->plan, job->input, &job->outcome.error);
    record_codec(job, STAGE_DECODE, &job->engine->decoding_paces[job->header.format],
                 (double)job->header.width * job->header.height, started);
    return decoded;
}

static bool encode(Job *job, int32_t index) {
    int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[index];
    Image pixels = graph_image(job->plan->graph, result->output);
    job->results[index].body =
        codec_for(result->encoding.format)->encode(&pixels, &result->encoding, &job->outcome.error);
    record_codec(job, STAGE_ENCODE, &job->engine->encoding_paces[result->encoding.format],
                 (double)result->width * result->height, started);
    return job->results[index].body != NULL;
}

static void encode_and_finish(Job *job) {
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        if (!job->plan->results[index].encoded &&
            (interrupted(&job->outcome.error) || !encode(job, index))) {
            job_fail(job);
            return;
        }
    }
    job_finish(job);
}

static bool interrupts(const void *job, GError **error) {
    return job_is_overdue(job, error);
}

void job_run_codec(Task *task) {
    Job *job = (Job *)task;
    progress_promise("a codec", job->deadline + LONGEST_OVERRUN);
    interruption_watch(interrupts, job);
    if (interrupted(NULL)) {
        job_fail_overdue(job);
    } else if (job->next_codec_stage == STAGE_ENCODE) {
        encode_and_finish(job);
    } else if (!job_bind_memory(job) || !decode(job)) {
        job_fail(job);
    } else if (graph_step_count(job->plan->graph) > 0) {
        executor_submit(job->executor, task, job->plan->graph);
    } else {
        /* An earlier attempt may have run steps, to answer a question. */
        if (!job->answers)
            job_record_stage(job, STAGE_FILTER, 0, VENUE_CPU);
        encode_and_finish(job);
    }
    interruption_watch(NULL, NULL);
    progress_rest();
}
