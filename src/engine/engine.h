/* Takes jobs through admission, decoding, the steps and encoding. Any thread may call these. */
#pragma once

#include "base/budget.h"
#include "base/host_pool.h"
#include "codec/codec.h"
#include "image/backend.h"
#include "pipeline/pipeline.h"

typedef struct Engine Engine;
typedef struct Job Job;
typedef struct SiteOperation SiteOperation;

typedef struct {
    Backend *gpu; /* NULL to run everything on the CPU */
    Backend *cpu;
    int32_t threads;      /* for CPU codecs */
    double max_launch_ms; /* 0 picks 25, or 4 on a card that drives a display */
    uint64_t max_pixels;
    size_t host_memory; /* a quarter is for bodies and replies, up to a quarter for the pool, and
                           the rest for jobs */
    uint32_t max_queue; /* jobs accepted and not yet finished */
    double timeout_seconds;
    void (*on_device_lost)(void *context); /* called once, on any thread; may be NULL */
    void *context;
} EngineOptions;

/* Calibrates and warms the back ends. Owns them from here on, even if it fails. */
Engine *engine_new(const EngineOptions *options, GError **error);
/* Every job must have been freed, and every buffer given back to the pool. */
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* Request bodies live in the pool, and are charged to this budget as their bytes arrive. */
HostPool *engine_host_pool(Engine *engine);
Budget *engine_body_budget(Engine *engine);

typedef enum { STAGE_QUEUE, STAGE_DECODE, STAGE_FILTER, STAGE_ENCODE, STAGE_COUNT } Stage;

typedef struct {
    double milliseconds;
    const char *place; /* "gpu" or "cpu"; NULL for the queue */
} StageTiming;

typedef struct {
    GError *error; /* NULL on success; otherwise the other fields mean nothing */
    GBytes *body;
    Format format;
    int32_t width, height;
    StageTiming timings[STAGE_COUNT];
} JobOutcome;

/* Reads the header and plans, which makes every refusal that needs no pixels. Takes the pipeline,
 * even if it fails, and borrows `input` until job_free. The deadline counts from here.
 * With no pipeline, the outcome's body is the Statistics of the upright image. */
Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error);
const ImageHeader *job_header(const Job *job);
/* Calls `done` exactly once, on any thread, possibly this one before returning. */
void job_submit(Job *job, void (*done)(void *context), void *context);
/* Valid from `done` until job_free. */
const JobOutcome *job_outcome(const Job *job);
/* Not between job_submit and `done`. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Later jobs are refused. Accepted ones go on for `grace_seconds`, and then fail at their next
 * launch or stage. Returns when every `done` has returned. */
void engine_drain(Engine *engine, double grace_seconds);

typedef struct {
    const Backend *backend; /* the GPU's if there is one, lost or not */
    bool device_lost;
    double max_launch_ms;
    uint32_t jobs_waiting; /* for memory */
    uint32_t jobs_running;
    uint64_t jobs_succeeded;
    uint64_t jobs_failed;
    uint64_t cpu_fallbacks;     /* jobs that ran on the CPU although there is a GPU */
    uint64_t decoder_fallbacks; /* files that the GPU began to decode and handed to the CPU */
    uint64_t encoder_fallbacks; /* results that the GPU could write and left to the CPU */
    uint64_t encoder_retries;   /* results that were larger than estimated, and were made again */
    size_t job_bytes, job_bytes_limit;
    size_t body_bytes, body_bytes_limit;
    HostPoolStatus pool;
    size_t device_bytes, device_bytes_limit;
    uint64_t launches; /* since calibration */
    double longest_launch_ms;
} EngineStatus;

EngineStatus engine_status(Engine *engine);

/* Runs each primitive in slices on the back end in use, and compares with the CPU's whole result.
 */
bool engine_self_test(Engine *engine, GError **error);

/* Loads a compiled site filter on the GPU and times it, while jobs go on. ERROR_DEVICE means that
 * the GPU was lost meanwhile. One thread at a time may call this. */
bool engine_load_filter(Engine *engine, SiteOperation *operation, GBytes *module, GError **error);
