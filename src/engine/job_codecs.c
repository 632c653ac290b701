/* The part of a job that runs on a codec thread. */
#include "engine/job.h"

#include "base/interruption.h"

static bool decode(Job *job) {
    int64_t started = g_get_monotonic_time();
    bool decoded = plan_decode_on_cpu(job->plan, job->input, &job->outcome.error);
    job_record_stage(job, STAGE_DECODE, milliseconds_since(started), "cpu");
    return decoded;
}

static void encode_and_finish(Job *job) {
    int64_t started = g_get_monotonic_time();
    const PlanResult *result = &job->plan->results[0];
    Image pixels = graph_image(job->plan->graph, result->output);
    GBytes *body =
        codec_for(result->encoding.format)->encode(&pixels, &result->encoding, &job->outcome.error);
    job_record_stage(job, STAGE_ENCODE, milliseconds_since(started), "cpu");
    job_give_back_host_memory(job);
    if (body)
        job_succeed(job, body, g_bytes_get_size(body));
    else
        job_fail(job);
}

static bool interrupts(const void *job, GError **error) {
    return job_is_overdue(job, error);
}

void job_run_codec(Task *task) {
    Job *job = (Job *)task;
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
            job_record_stage(job, STAGE_FILTER, 0, "cpu");
        encode_and_finish(job);
    }
    interruption_watch(NULL, NULL);
}
