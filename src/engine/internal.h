/* What the engine's own files share. */
#pragma once

#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/executor.h"

struct Engine {
    EngineOptions options;
    HostPool *pool;
    Budget body_budget;
    Admission admission;
    Executor *gpu; /* NULL if there is none */
    Executor *cpu;
    TaskQueue codec_tasks;
    GArray *codec_threads; /* of pthread_t */

    _Atomic int64_t cutoff;      /* monotonic microseconds at which a drain's grace ends */
    _Atomic uint32_t unanswered; /* submitted jobs whose `done` has not returned */
    _Atomic uint64_t jobs_succeeded, jobs_failed, cpu_fallbacks, decoder_fallbacks, encoder_retries;
    _Atomic uint64_t encoder_fallbacks;
    atomic_bool device_lost;
};

/* How admission, the lanes and the codec threads move a job along. */
extern const AdmissionHooks JOB_ADMISSION_HOOKS;
extern const ExecutorHooks JOB_EXECUTOR_HOOKS;
void job_run_codec(Task *task);

/* Measures every variant on sample work, which also warms the device. */
bool calibrate(Executor *executor, HostPool *pool, GError **error);

/* Sends later jobs to the CPU and tells the engine's owner, the first time. */
void engine_lose_device(Engine *engine, const GError *cause);
