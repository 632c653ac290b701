/* Takes jobs through admission, decoding, the steps and encoding. Any thread may call these. */
#pragma once

#include "base/budget.h"
#include "base/host_pool.h"
#include "base/metrics.h"
#include "codec/codec.h"
#include "format/dropped.h"
#include "image/backend.h"
#include "measure/measure.h"
#include "pipeline/pipeline.h"

typedef struct Engine Engine;
typedef struct Job Job;
typedef struct SiteFilterOperation SiteFilterOperation;

/* In the order of the setting's choices. */
typedef enum { GPU_DECODING_AUTO, GPU_DECODING_ALWAYS, GPU_DECODING_NEVER } GpuDecoding;

typedef struct {
    Backend *gpus[MAX_DEVICES];
    int32_t gpu_count; /* 0 to run everything on the CPU */
    bool gpu_missing;  /* one was wanted, and none is usable */
    Backend *cpu;
    int32_t threads;      /* in each pool of CPU codecs */
    double max_launch_ms; /* 0 picks 25, or 4 on a card that drives a display */
    GpuDecoding gpu_decoding;
    uint64_t max_pixels, max_frames, max_total_pixels;
    size_t host_memory; /* a quarter is for bodies, up to a quarter for the pool, and
                           the rest for jobs and replies */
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

extern const char *const STAGE_NAMES[STAGE_COUNT], *const HARDWARE_NAMES[HARDWARE_COUNT];

typedef struct {
    double milliseconds;
    Hardware hardware; /* none for the queue */
} StageTiming;

typedef struct {
    const char *name; /* the rendition's; NULL if the pipeline has none */
    GBytes *body;
    Format format;
    int32_t width, height; /* of its first page */
    int32_t frames;
    Dropped dropped;
} JobResult;

typedef struct {
    GError *error;            /* NULL on success; otherwise the other fields mean nothing */
    const JobResult *results; /* in the pipeline's order */
    int32_t result_count;
    char *measures; /* as measuring_conclude gives them; NULL if none was asked for */
    StageTiming timings[STAGE_COUNT];
} JobOutcome;

/* Reads the header and plans, which makes every refusal that needs no pixels. If the header is
 * read in the sandbox, both are left to the job's first stage. Takes the pipeline, even if it
 * fails, and borrows `input` until job_free. The deadline counts from here. The pipeline's second
 * images have their files. */
Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error);
/* Likewise, and measures the input's first frame. With no pipeline, it has no results. */
Job *job_new_measuring(Engine *engine, Pipeline *pipeline, Measures measures, Encoded input,
                       GError **error);
/* Called on any thread. Leaves `pipeline` NULL to end the job with no result. */
typedef bool PipelineChooser(void *context, const ImageHeader *header, Pipeline **pipeline,
                             GError **error);
/* Likewise, for a pipeline that depends on the first page's header. With no `choose`, the job only
 * reads that header. */
Job *job_new_choosing(Engine *engine, PipelineChooser *choose, void *context, Encoded input,
                      GError **error);
/* Likewise, where the chosen pipeline may name the second images of `seconds`. It borrows those. */
Job *job_new_choosing_with(Engine *engine, PipelineChooser *choose, void *context, Encoded input,
                           const Pipeline *seconds, GError **error);
/* Once the job has succeeded. */
const ImageHeader *job_header(const Job *job);
/* Calls `done` exactly once, on any thread, possibly this one before returning. */
void job_submit(Job *job, void (*done)(void *context), void *context);
/* For work that can wait. Where job_submit would refuse for lack of room, this returns false, and
 * the job may be offered again; its deadline counts from the offer that is taken. A job that
 * `yields` also stays out while the engine has enough to do, so that others pass it.
 * An offer of a job that is not planned only plans it, since its size is unknown until then. */
bool job_offer(Job *job, bool yields, void (*done)(void *context), void *context);
/* These two are not for a job that is in the engine. */
bool job_is_planned(const Job *job);
/* If so, the job needs another offer. */
bool job_is_unfinished(const Job *job);
/* What the job will take of the jobs' memory. Once it is planned, and before it is submitted. */
size_t job_host_bytes(const Job *job);
/* Nobody waits for the result any more. The job fails at its next launch or stage, and `done` is
 * still called. */
void job_abandon(Job *job);
/* Valid from `done` until job_free. */
const JobOutcome *job_outcome(const Job *job);
/* Not between job_submit and `done`. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

typedef struct {
    uint32_t jobs;
    size_t job_bytes;
} Capacity;

Capacity engine_capacity(const Engine *engine);

/* Fails if any job would be refused just now, so that its body need not be kept. Takes no lock. */
bool engine_check_room(Engine *engine, GError **error);

/* Whether so much waits for the GPUs that more uploads would add nothing to their work. */
bool engine_has_long_queue(const Engine *engine);
/* Whether bodies or replies hold most of the memory that they may. */
bool engine_memory_is_short(const Engine *engine);

/* Later jobs are refused. Accepted ones go on for `grace_seconds`, and then fail at their next
 * launch or stage. Returns when every `done` has returned. */
void engine_drain(Engine *engine, double grace_seconds);

/* Why the CPU did what the GPU usually does, unless a codec there declined. */
typedef enum {
    FALLBACK_DEVICE_MEMORY,  /* the whole job, which does not fit */
    FALLBACK_DEVICE_LOST,    /* the whole job */
    FALLBACK_DECODER_MEMORY, /* decoding, whose scratch does not fit */
    FALLBACK_ENCODER_MEMORY, /* encoding, likewise */
    FALLBACK_COUNT,
} Fallback;

/* Counts and sizes are those of all devices together. */
typedef struct {
    const Backend *backend; /* the first device's */
    bool device_lost, gpu_missing;
    double max_launch_ms;  /* the largest */
    uint32_t jobs_waiting; /* for memory */
    uint32_t jobs_running;
    uint64_t jobs_succeeded;
    uint64_t jobs_failed;
    uint64_t fallbacks[FALLBACK_COUNT], declines[STAGE_COUNT];
    uint64_t codec_restarts;  /* work that outlasted its pool's limit, and began again */
    uint64_t encoder_retries; /* results that were larger than estimated, and were made again */
    size_t job_bytes, job_bytes_limit;
    size_t body_bytes, body_bytes_limit;
    HostPoolStatus pool;
    size_t device_bytes, device_bytes_limit;
    uint64_t launches; /* since calibration */
    double longest_launch_ms;
} EngineStatus;

EngineStatus engine_status(Engine *engine);
void engine_write_metrics(Engine *engine, Metrics *metrics);

/* A GPU, lost or not, or the CPU if there is none. NULL past the last. */
const Backend *engine_device(const Engine *engine, int32_t index);

/* Opens and tries a GPU's first video decoder of each kind, which otherwise waits for its first
 * file. Logs those that fail. */
void engine_try_video(Engine *engine, int32_t index);
/* What a GPU's video decoders take, or why they take nothing. The caller frees it. */
char *engine_describe_video(const Engine *engine, int32_t index);

/* Runs each primitive in slices on every device, and compares with the CPU's whole result. */
bool engine_self_test(Engine *engine, GError **error);

/* Loads a compiled site filter on one GPU and times it, while jobs go on. ERROR_DEVICE means that
 * the GPU was lost meanwhile. One thread at a time may call this. */
bool engine_load_filter(Engine *engine, int32_t device, SiteFilterOperation *operation,
                        GBytes *module, GError **error);
