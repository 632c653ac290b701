/* What the engine's own files share. */
#pragma once

#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/video_pool.h"
#include "executor/executor.h"

/* Quick, medium and slow work have threads of their own, so that none waits for a slower kind. */
enum { CODEC_POOL_COUNT = 3 };

typedef struct {
    TaskQueue tasks;
    Backlog backlog;
    int64_t time_limit; /* the microseconds for which work may hold one of its threads */
} CodecPool;

struct Engine {
    EngineOptions options;
    HostPool *pool;
    Budget body_budget;
    Admission admission;
    Executor *cpu;
    Executor *devices[MAX_DEVICES]; /* the GPUs, or else only `cpu` */
    int32_t device_count;
    VideoPool video_pools[MAX_DEVICES][VIDEO_POOL_COUNT];
    CodecPool codec_pools[CODEC_POOL_COUNT];
    Backlog whole_backlogs[2];    /* of jobs of many frames, by whether they are long */
    GArray *codec_threads;        /* of pthread_t */
    _Atomic int32_t busy_threads; /* in codecs, with their helpers */
    CodecPace decoding_paces[FORMAT_COUNT];
    CodecPace encoding_paces[FORMAT_COUNT][2][CODEC_MAX_EFFORT + 1]; /* by lossless and effort */

    _Atomic int64_t cutoff;      /* monotonic microseconds at which a drain's grace ends */
    _Atomic uint32_t unanswered; /* submitted jobs whose `done` has not returned */
    atomic_bool device_lost;

    _Atomic uint64_t jobs_succeeded, jobs_failed, encoder_retries, codec_restarts;
    _Atomic uint64_t fallbacks[FALLBACK_COUNT], declines[STAGE_COUNT][FORMAT_COUNT];
    Distribution stage_times[STAGE_COUNT][HARDWARE_COUNT];
};

static inline bool engine_has_gpu(const Engine *engine) {
    return engine->options.gpu_count > 0;
}

static inline CodecPace *encoding_pace(Engine *engine, const EncodeOptions *options) {
    return &engine->encoding_paces[options->format][options->lossless != 0][options->effort];
}

/* How admission, the lanes and the codec threads move a job along. */
extern const AdmissionHooks JOB_ADMISSION_HOOKS;
extern const ExecutorHooks JOB_EXECUTOR_HOOKS;
void job_run_codec(Task *task);
VideoTaskRunner job_run_video;

/* Measures every variant on sample work, which also warms the device. */
bool calibrate(Executor *executor, HostPool *pool, GError **error);

/* Takes the lanes off every GPU, sends later jobs to the CPU, and tells the engine's owner. */
void engine_lose_device(Engine *engine, const GError *cause);
