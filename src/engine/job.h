/* The inside of a job. One thread has it at a time, and must not touch it after handing it on. */
#pragma once

#include "engine/internal.h"
#include "pipeline/plan.h"

struct Job {
    Task task; /* first, so that a task is its job */
    Engine *engine;
    Pipeline *pipeline; /* NULL for statistics */
    Encoded input;
    ImageHeader header;
    SourceMetadata metadata;
    int64_t created, deadline;
    atomic_bool abandoned;
    void (*done)(void *context);
    void *context;

    /* What earlier attempts have shown. */
    bool needs_cpu_decoder, needs_cpu_encoders;
    EncoderHint hints[PIPELINE_MAX_RENDITIONS];
    GSList *answers;

    Executor *executor;
    Plan *plan;
    Claim claim;
    Load codec_load, steps_load;
    uint8_t *host_memory;
    size_t host_bytes;
    Stage next_codec_stage;

    JobOutcome outcome;
    JobResult results[PIPELINE_MAX_RENDITIONS];
    size_t reply_bytes; /* charged to the jobs' memory until the job is freed */
};

/* Plans for the least busy GPU that can take the job, and for the CPU otherwise, in place of any
 * earlier plan, and says what memory that needs. Also predicts its loads. */
bool job_plan(Job *job, Claim *claim, GError **error);

/* The longest that a job may have to wait for its turn and still be accepted. */
static inline double longest_wait_ms(const Engine *engine) {
    return engine->options.timeout_seconds * 1000 / 4;
}

bool job_is_overdue(const Job *job, GError **error);
bool job_bind_memory(Job *job);
void job_give_back_host_memory(Job *job);
/* Over several attempts, a stage has all their time and the place of the last. */
void job_record_stage(Job *job, Stage stage, double milliseconds, Venue place);
/* If not, notes in the hints what the next attempt must do. */
bool job_streams_are_whole(Job *job);

/* Each of these hands the job on. */

/* Starts again from the input, with what the last attempt has shown. */
void job_retry(Job *job);
/* Once each result that is no stream has its body. */
void job_finish(Job *job);
void job_succeed(Job *job, size_t held_bytes);
/* With the error in its outcome. */
void job_fail(Job *job);
void job_fail_overdue(Job *job);

static inline double milliseconds_since(int64_t start) {
    return (double)(g_get_monotonic_time() - start) / 1000;
}
