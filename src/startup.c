#include "startup.h"

#include "base/log.h"
#include "base/machine.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"

enum { MAX_AUTOMATIC_HTTP_THREADS = 24 };

void startup_fit_to_machine(Settings *settings) {
    int32_t processors = machine_processors();
    if (!settings->host_memory)
        settings->host_memory = machine_memory_bytes() / 2;
    if (!settings->threads)
        settings->threads = processors;
    if (!settings->http_threads)
        settings->http_threads = clamp32(processors * 3 / 4, 1, MAX_AUTOMATIC_HTTP_THREADS);
}

void startup_set_log_level(const Settings *settings) {
    log_set_level((LogLevel)(LOG_LEVEL_ERROR + settings->log_level));
}

static Engine *start_engine(const Settings *settings, Backend *gpu,
                            void (*on_device_lost)(void *context), GError **error) {
    EngineOptions options = {
        .gpu = gpu,
        .cpu = cpu_backend_new(settings->threads),
        .threads = settings->threads,
        .max_launch_ms = settings->max_launch_ms,
        .max_pixels = settings->max_pixels,
        .host_memory = settings->host_memory,
        .max_queue = (uint32_t)settings->max_queue,
        .timeout_seconds = settings->timeout_seconds,
        .on_device_lost = on_device_lost,
    };
    return engine_new(&options, error);
}

Engine *startup_engine(const Settings *settings, void (*on_device_lost)(void *context),
                       char **why_cpu, GError **error) {
    if (settings->backend != BACKEND_CPU) {
        g_autoptr(GError) gpu_error = NULL;
        Backend *gpu = cuda_backend_new(settings->device_memory, &gpu_error);
        Engine *engine = gpu ? start_engine(settings, gpu, on_device_lost, &gpu_error) : NULL;
        if (engine)
            return engine;
        if (settings->backend == BACKEND_CUDA) {
            fail(error, ERROR_DEVICE, "backend is cuda, but no GPU is usable: %s",
                 gpu_error->message);
            return NULL;
        }
        *why_cpu = g_strdup(gpu_error->message);
    }
    return start_engine(settings, NULL, NULL, error);
}
