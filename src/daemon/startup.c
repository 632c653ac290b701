#include "daemon/startup.h"

#include "base/log.h"
#include "base/machine.h"
#include "cpu/cpu.h"
#include "daemon/devices.h"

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

static Engine *start_engine(const Settings *settings, EngineOptions options, GError **error) {
    options.cpu = cpu_backend_new(settings->threads);
    options.threads = settings->threads;
    options.gpu_decoding = (GpuDecoding)settings->gpu_decoding;
    options.max_launch_ms = settings->max_launch_ms;
    options.max_pixels = settings->max_pixels;
    options.max_frames = (uint64_t)settings->max_frames;
    options.max_total_pixels = settings->max_total_pixels;
    options.host_memory = settings->host_memory;
    options.max_queue = (uint32_t)settings->max_queue;
    options.timeout_seconds = settings->timeout_seconds;
    return engine_new(&options, error);
}

Engine *startup_engine(const Settings *settings, void (*on_device_lost)(void *context),
                       char **why_cpu, GError **error) {
    if (settings->backend == BACKEND_CPU)
        return start_engine(settings, (EngineOptions){0}, error);

    g_autoptr(GError) cause = NULL;
    EngineOptions options = {.on_device_lost = on_device_lost};
    if (devices_open(settings, &options, &cause)) {
        Engine *engine = start_engine(settings, options, &cause);
        if (engine)
            return engine;
    } else if (cause->code == ERROR_BAD_SETTING) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (settings->backend == BACKEND_CUDA) {
        fail(error, ERROR_DEVICE, "backend is cuda, but no GPU is usable: %s", cause->message);
        return NULL;
    }
    *why_cpu = g_strdup(cause->message);
    return start_engine(settings, (EngineOptions){.gpu_missing = true}, error);
}
