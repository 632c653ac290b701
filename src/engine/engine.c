/* The engine's parts: starting them, stopping them and reading their counters. */
#include "engine/internal.h"

/* Pinning takes about half a second for each GiB, and buffers past the pool are only slower. */
static const size_t MAX_POOL_BYTES = (size_t)1 << 30;
static const size_t MIN_POOL_BYTES = (size_t)64 << 10;
enum { DRAIN_POLL_MICROSECONDS = 2000 };

static void *codec_thread_main(void *argument) {
    Engine *engine = argument;
    Task *task;
    while (task_queue_take(&engine->codec_tasks, &task, 1, 0) > 0)
        job_run_codec(task);
    return NULL;
}

static bool start_codec_threads(Engine *engine, GError **error) {
    for (int32_t index = 0; index < engine->options.threads; index++) {
        pthread_t thread;
        int status = pthread_create(&thread, NULL, codec_thread_main, engine);
        if (status != 0)
            return fail(error, ERROR_OVERLOADED, "cannot start %d codec threads: %s; lower threads",
                        engine->options.threads, g_strerror(status));
        pthread_setname_np(thread, "prismd-codec");
        g_array_append_val(engine->codec_threads, thread);
    }
    return true;
}

static bool start_executor(Engine *engine, Backend *backend, Executor **executor, GError **error) {
    if (!backend)
        return true;
    HostPoolStatus pool = host_pool_status(engine->pool);
    if (backend->pin && !backend->pin(backend, pool.mapping, pool.capacity, error))
        return false;
    *executor = executor_new(backend, engine->options.max_launch_ms, JOB_EXECUTOR_HOOKS, error);
    return *executor && calibrate(*executor, engine->pool, error);
}

Engine *engine_new(const EngineOptions *options, GError **error) {
    size_t body_bytes = options->host_memory / 4;
    size_t pool_bytes = MIN(options->host_memory / 4, MAX_POOL_BYTES);

    g_autoptr(Engine) engine = g_new0(Engine, 1);
    engine->options = *options;
    engine->body_budget.limit = body_bytes;
    engine->cutoff = INT64_MAX;
    engine->codec_threads = g_array_new(false, false, sizeof(pthread_t));
    task_queue_init(&engine->codec_tasks);
    admission_init(&engine->admission, options->host_memory - body_bytes - pool_bytes,
                   options->max_queue, JOB_ADMISSION_HOOKS);

    engine->pool = host_pool_new(align_up(MAX(pool_bytes, 1), MIN_POOL_BYTES), error);
    if (!engine->pool || !start_executor(engine, options->gpu, &engine->gpu, error) ||
        !start_executor(engine, options->cpu, &engine->cpu, error) ||
        !start_codec_threads(engine, error))
        return NULL;
    return g_steal_pointer(&engine);
}

void engine_free(Engine *engine) {
    if (!engine)
        return;
    task_queue_close(&engine->codec_tasks);
    for (guint index = 0; index < engine->codec_threads->len; index++)
        pthread_join(g_array_index(engine->codec_threads, pthread_t, index), NULL);
    g_array_unref(engine->codec_threads);
    executor_free(engine->gpu);
    executor_free(engine->cpu);
    backend_free(engine->options.gpu);
    backend_free(engine->options.cpu);
    host_pool_free(engine->pool);
    task_queue_clear(&engine->codec_tasks);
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
    g_warning("the GPU is lost, and accepted work goes to the CPU: %s", cause->message);
    if (engine->options.on_device_lost)
        engine->options.on_device_lost(engine->options.context);
}

void engine_drain(Engine *engine, double grace_seconds) {
    engine->cutoff = g_get_monotonic_time() + (int64_t)(grace_seconds * G_USEC_PER_SEC);
    admission_close(&engine->admission);
    while (engine->unanswered > 0)
        g_usleep(DRAIN_POLL_MICROSECONDS);
}

EngineStatus engine_status(Engine *engine) {
    const Executor *executor = engine->gpu ? engine->gpu : engine->cpu;
    AdmissionStatus admission = admission_status(&engine->admission);
    return (EngineStatus){
        .backend = executor->backend,
        .device_lost = engine->device_lost,
        .max_launch_ms = executor->budget_ms,
        .jobs_waiting = admission.waiting,
        .jobs_running = admission.running,
        .jobs_succeeded = engine->jobs_succeeded,
        .jobs_failed = engine->jobs_failed,
        .cpu_fallbacks = engine->cpu_fallbacks,
        .decoder_fallbacks = engine->decoder_fallbacks,
        .encoder_fallbacks = engine->encoder_fallbacks,
        .encoder_retries = engine->encoder_retries,
        .job_bytes = admission.host_used,
        .job_bytes_limit = engine->admission.host_limit,
        .body_bytes = engine->body_budget.used,
        .body_bytes_limit = engine->body_budget.limit,
        .pool = host_pool_status(engine->pool),
        .device_bytes = executor->arena ? arena_used(executor->arena) : 0,
        .device_bytes_limit = executor->backend->memory_bytes,
        .launches = executor->launches,
        .longest_launch_ms = executor->longest_launch_ms,
    };
}
