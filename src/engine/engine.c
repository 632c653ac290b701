/* The engine's parts: starting them, stopping them and reading their counters. */
#include "engine/internal.h"

#include "base/log.h"

/* Jobs of many frames at once, each of which may have a process. More than keep the threads busy
 * would only make each one later. */
enum { WHOLES_PER_THREAD = 4 };

const char *const STAGE_NAMES[STAGE_COUNT] = {"queue", "decode", "filter", "encode"};
const char *const HARDWARE_NAMES[HARDWARE_COUNT] = {"", "cpu", "gpu"};

/* Pinning takes about half a second for each GiB, and buffers past the pool are only slower. */
static const size_t MAX_POOL_BYTES = (size_t)1 << 30;
static const size_t MIN_POOL_BYTES = (size_t)64 << 10;
enum { DRAIN_POLL_MICROSECONDS = 2000 };

static void *codec_thread_main(void *argument) {
    CodecPool *pool = argument;
    Task *task;
    while (task_queue_take(&pool->tasks, &task, 1, 0) > 0)
        job_run_codec(task);
    return NULL;
}

static bool start_codec_threads(Engine *engine, GError **error) {
    const int64_t timeout = (int64_t)(engine->options.timeout_seconds * G_USEC_PER_SEC);
    engine->codec_pools[0].time_limit = MIN(250 * G_TIME_SPAN_MILLISECOND, timeout / 8);
    engine->codec_pools[1].time_limit = MIN(4 * G_TIME_SPAN_SECOND, timeout / 4);
    engine->codec_pools[2].time_limit = INT64_MAX;
    for (int32_t index = 0; index < CODEC_POOL_COUNT * engine->options.threads; index++) {
        pthread_t thread;
        int status = pthread_create(&thread, NULL, codec_thread_main,
                                    &engine->codec_pools[index % CODEC_POOL_COUNT]);
        if (status != 0)
            return fail(error, ERROR_OVERLOADED, "cannot start %d codec threads: %s; lower threads",
                        engine->options.threads, g_strerror(status));
        pthread_setname_np(thread, "prismd-codec");
        g_array_append_val(engine->codec_threads, thread);
    }
    return true;
}

static bool start_executor(Engine *engine, Backend *backend, Executor **executor, GError **error) {
    HostPoolStatus pool = host_pool_status(engine->pool);
    if (backend->pin && !backend->pin(backend, pool.mapping, pool.capacity, error))
        return false;
    *executor = executor_new(backend, engine->options.max_launch_ms, JOB_EXECUTOR_HOOKS, error);
    return *executor && calibrate(*executor, engine->pool, error);
}

static bool start_executors(Engine *engine, GError **error) {
    const EngineOptions *options = &engine->options;
    for (int32_t index = 0; index < options->gpu_count; index++) {
        options->gpus[index]->index = index;
        if (!start_executor(engine, options->gpus[index], &engine->devices[index], error))
            return false;
        video_pools_init(engine->video_pools[index], options->gpus[index], job_run_video);
    }
    if (!start_executor(engine, options->cpu, &engine->cpu, error))
        return false;
    if (!engine_has_gpu(engine))
        engine->devices[0] = engine->cpu;
    engine->device_count = MAX(options->gpu_count, 1);
    return true;
}

Engine *engine_new(const EngineOptions *options, GError **error) {
    size_t body_bytes = options->host_memory / 4;
    size_t pool_bytes = MIN(options->host_memory / 4, MAX_POOL_BYTES);

    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->options = *options;
    engine->body_budget.limit = body_bytes;
    engine->cutoff = INT64_MAX;
    engine->codec_threads = g_array_new(false, false, sizeof(pthread_t));
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        task_queue_init(&engine->codec_pools[index].tasks);
    admission_init(&engine->admission, options->host_memory - body_bytes - pool_bytes, pool_bytes,
                   options->max_queue, WHOLES_PER_THREAD * (uint32_t)options->threads,
                   JOB_ADMISSION_HOOKS);

    engine->pool = host_pool_new(align_up(MAX(pool_bytes, 1), MIN_POOL_BYTES), error);
    if (!engine->pool || !start_executors(engine, error) || !start_codec_threads(engine, error))
        return NULL;
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine) {
    if (!engine)
        return;
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        task_queue_close(&engine->codec_pools[index].tasks);
    for (guint index = 0; index < engine->codec_threads->len; index++)
        pthread_join(g_array_index(engine->codec_threads, pthread_t, index), NULL);
    g_array_unref(engine->codec_threads);
    for (int32_t index = engine->options.gpu_count - 1; index >= 0; index--) {
        video_pools_clear(engine->video_pools[index]);
        executor_free(engine->devices[index]);
        backend_free(engine->options.gpus[index]);
    }
    executor_free(engine->cpu);
    backend_free(engine->options.cpu);
    host_pool_free(engine->pool);
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        task_queue_clear(&engine->codec_pools[index].tasks);
    admission_clear(&engine->admission);
    g_free(engine);
}

HostPool *engine_host_pool(Engine *engine) {
    return engine->pool;
}

Budget *engine_body_budget(Engine *engine) {
    return &engine->body_budget;
}

void engine_lose_device(Engine *engine, const GError *cause) {
    if (atomic_exchange(&engine->device_lost, true))
        return;
    for (int32_t index = 0; index < engine->options.gpu_count; index++)
        executor_fail(engine->devices[index], cause);
    log_line(LOG_LEVEL_ERROR, "the GPU is lost, and accepted work goes to the CPU: %s",
             cause->message);
    if (engine->options.on_device_lost)
        engine->options.on_device_lost(engine->options.context);
}

const Backend *engine_device(const Engine *engine, int32_t index) {
    return index < engine->device_count ? engine->devices[index]->backend : NULL;
}

void engine_try_video(Engine *engine, int32_t index) {
    video_pools_try(engine->video_pools[index]);
}

char *engine_describe_video(const Engine *engine, int32_t index) {
    return video_pools_describe(engine->video_pools[index]);
}

Capacity engine_capacity(const Engine *engine) {
    return (Capacity){engine->admission.max_jobs, engine->admission.host_limit};
}

bool engine_check_room(Engine *engine, GError **error) {
    return admission_check_room(&engine->admission, error);
}

bool engine_has_long_queue(const Engine *engine) {
    return engine->admission.pinned_inputs[false] > engine->admission.pool_bytes / 8;
}

bool engine_memory_is_short(const Engine *engine) {
    return engine->body_budget.used > engine->body_budget.limit / 4 * 3 ||
           engine->admission.reply_bytes > engine->admission.host_limit / 2;
}

void engine_drain(Engine *engine, double grace_seconds) {
    engine->cutoff = g_get_monotonic_time() + (int64_t)(grace_seconds * G_USEC_PER_SEC);
    admission_close(&engine->admission);
    while (engine->unanswered > 0)
        g_usleep(DRAIN_POLL_MICROSECONDS);
}

static void add_device(EngineStatus *status, const Executor *executor) {
    status->max_launch_ms = MAX(status->max_launch_ms, executor->budget_ms);
    status->device_bytes += executor->arena ? arena_used(executor->arena) : 0;
    status->device_bytes_limit += executor->backend->memory_bytes;
    status->launches += distribution_count(&executor->launch_times);
    status->longest_launch_ms = MAX(status->longest_launch_ms, executor->longest_launch_ms);
}

EngineStatus engine_status(Engine *engine) {
    AdmissionStatus admission = admission_status(&engine->admission);
    EngineStatus status = {
        .backend = engine->devices[0]->backend,
        .device_lost = engine->device_lost,
        .gpu_missing = engine->options.gpu_missing,
        .jobs_waiting = admission.waiting,
        .jobs_running = admission.running,
        .jobs_succeeded = engine->jobs_succeeded,
        .jobs_failed = engine->jobs_failed,
        .codec_restarts = engine->codec_restarts,
        .encoder_retries = engine->encoder_retries,
        .job_bytes = admission.host_used,
        .job_bytes_limit = engine->admission.host_limit,
        .body_bytes = engine->body_budget.used,
        .body_bytes_limit = engine->body_budget.limit,
        .pool = host_pool_status(engine->pool),
    };
    for (Fallback reason = 0; reason < FALLBACK_COUNT; reason++)
        status.fallbacks[reason] = engine->fallbacks[reason];
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        for (Format format = 0; format < FORMAT_COUNT; format++)
            status.declines[stage] += engine->declines[stage][format];
    }
    for (int32_t index = 0; index < engine->device_count; index++)
        add_device(&status, engine->devices[index]);
    return status;
}
