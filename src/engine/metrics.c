/* The engine's part of /metrics. */
#include "engine/internal.h"

#include "codec/isolated/client.h"

#include <math.h>

static const char *const FALLBACK_NAMES[FALLBACK_COUNT] = {
    [FALLBACK_DEVICE_MEMORY] = "device_memory",
    [FALLBACK_DEVICE_LOST] = "device_lost",
    [FALLBACK_DECODER_MEMORY] = "decoder_memory",
    [FALLBACK_ENCODER_MEMORY] = "encoder_memory",
};

static void write_jobs(Metrics *metrics, const Engine *engine, const EngineStatus *status) {
    metrics_begin(metrics, "jobs_total", "counter", "Jobs that have ended.");
    metrics_value(metrics, LABELS("outcome", "succeeded"), (double)status->jobs_succeeded);
    metrics_value(metrics, LABELS("outcome", "failed"), (double)status->jobs_failed);

    metrics_begin(metrics, "stage_duration_seconds", "histogram",
                  "Time that successful jobs spent in each stage, by where it ran.");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        for (Hardware hardware = 0; hardware < HARDWARE_COUNT; hardware++) {
            if ((stage == STAGE_QUEUE) == (hardware == HARDWARE_NONE))
                metrics_distribution(
                    metrics, LABELS("stage", STAGE_NAMES[stage], "place", HARDWARE_NAMES[hardware]),
                    &MICROSECONDS_SCALE, &engine->stage_times[stage][hardware]);
        }
    }

    metrics_begin(metrics, "fallbacks_total", "counter",
                  "Jobs or stages that ran on the CPU in place of the GPU.");
    for (Fallback reason = 0; reason < FALLBACK_COUNT; reason++)
        metrics_value(metrics, LABELS("reason", FALLBACK_NAMES[reason]),
                      (double)status->fallbacks[reason]);
    for (const PrimitiveInfo *info = PRIMITIVE_INFO; info < PRIMITIVE_INFO + PRIMITIVE_COUNT;
         info++) {
        if (info->declines)
            metrics_value(metrics, LABELS("reason", info->declines),
                          (double)engine->declines[info->stage][info->format]);
    }
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (!codec_for(format)->read_video)
            continue;
        g_autofree char *reason = g_strconcat("irregular_", FORMATS[format].name, NULL);
        metrics_value(metrics, LABELS("reason", reason),
                      (double)engine->declines[STAGE_DECODE][format]);
    }
    metrics_begin(metrics, "encoder_retries_total", "counter",
                  "Results that were larger than estimated, and were made again.");
    metrics_value(metrics, NULL, (double)status->encoder_retries);
}

static void write_codecs(Metrics *metrics, const EngineStatus *status) {
    metrics_begin(metrics, "codec_processes_total", "counter",
                  "Sandboxed processes, by how they ended.");
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        for (ProcessExit how = 0; codec_decodes_in_sandbox(format) && how < EXIT_COUNT; how++)
            metrics_value(
                metrics, LABELS("format", FORMATS[format].name, "outcome", PROCESS_EXIT_NAMES[how]),
                (double)isolated_count(format, how));
    }
    metrics_begin(metrics, "codec_restarts_total", "counter",
                  "Codec work that took longer than predicted, and began again.");
    metrics_value(metrics, NULL, (double)status->codec_restarts);
}

static void write_queue(Metrics *metrics, const Engine *engine, const EngineStatus *status) {
    metrics_begin(metrics, "queue_jobs", "gauge", "Jobs waiting for memory, and running.");
    metrics_value(metrics, LABELS("state", "waiting"), status->jobs_waiting);
    metrics_value(metrics, LABELS("state", "running"), status->jobs_running);
    metrics_begin(metrics, "queue_limit_jobs", "gauge", "The setting max-queue.");
    metrics_value(metrics, NULL, engine->options.max_queue);
    metrics_begin(metrics, "codec_backlog_seconds", "gauge",
                  "Predicted wait for a CPU codec thread.");
    double longest_ms = 0;
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        longest_ms = MAX(longest_ms, backlog_ms(&engine->codec_pools[index].backlog));
    metrics_value(metrics, NULL, longest_ms / 1000);
}

static void write_memory(Metrics *metrics, const EngineStatus *status) {
    const struct {
        const char *name;
        size_t used, limit;
    } pools[] = {
        {"bodies", status->body_bytes, status->body_bytes_limit},
        {"jobs", status->job_bytes, status->job_bytes_limit},
        {"pinned", status->pool.used, status->pool.capacity},
        {"device", status->device_bytes, status->device_bytes_limit},
    };
    metrics_begin(metrics, "pool_used_bytes", "gauge", "Memory in use.");
    for (size_t index = 0; index < G_N_ELEMENTS(pools); index++)
        metrics_value(metrics, LABELS("pool", pools[index].name), (double)pools[index].used);
    metrics_begin(metrics, "pool_limit_bytes", "gauge", "Memory that may be used.");
    for (size_t index = 0; index < G_N_ELEMENTS(pools); index++)
        metrics_value(metrics, LABELS("pool", pools[index].name), (double)pools[index].limit);
    metrics_begin(metrics, "pool_overflows_total", "counter",
                  "Buffers that did not fit in the pinned pool.");
    metrics_value(metrics, NULL, (double)status->pool.overflows);
}

typedef struct {
    const Executor *executor;
    char label[16];
    GpuReadings readings;
} Device;

static void write_launches(Metrics *metrics, const Device *devices, int32_t count) {
    const Device *end = devices + count;
    metrics_begin(metrics, "device_info", "gauge", "The devices that run the filters.");
    for (const Device *device = devices; device < end; device++) {
        const DeviceInfo *info = &device->executor->backend->device;
        metrics_value(metrics,
                      LABELS("device", device->label, "name", info->name, "architecture",
                             info->architecture, "bus", info->bus_id),
                      1);
    }
    metrics_begin(metrics, "device_backlog_seconds", "gauge",
                  "Predicted time of the work that a device has accepted.");
    for (const Device *device = devices; device < end; device++)
        metrics_value(metrics, LABELS("device", device->label),
                      executor_backlog_ms(device->executor) / 1000);
    metrics_begin(metrics, "batch_jobs", "histogram", "Jobs that shared a round of launches.");
    for (const Device *device = devices; device < end; device++)
        metrics_distribution(metrics, LABELS("device", device->label), &POWERS_OF_TWO_SCALE,
                             &device->executor->batch_sizes);
    metrics_begin(metrics, "launch_duration_seconds", "histogram", "Time of each launch.");
    for (const Device *device = devices; device < end; device++)
        metrics_distribution(metrics, LABELS("device", device->label), &MICROSECONDS_SCALE,
                             &device->executor->launch_times);
    metrics_begin(metrics, "launch_longest_seconds", "gauge", "The longest launch so far.");
    for (const Device *device = devices; device < end; device++)
        metrics_value(metrics, LABELS("device", device->label),
                      device->executor->longest_launch_ms / 1000);
    metrics_begin(metrics, "launch_budget_seconds", "gauge", "The setting max-launch-ms.");
    for (const Device *device = devices; device < end; device++)
        metrics_value(metrics, LABELS("device", device->label), device->executor->budget_ms / 1000);
}

static void write_readings(Metrics *metrics, const Device *devices, int32_t count) {
    static const struct {
        const char *name, *help;
    } families[READING_THROTTLED_BY_POWER] = {
        [READING_UTILISATION] = {"gpu_utilization_ratio", "Share of time with a kernel running."},
        [READING_MEMORY_USED] = {"gpu_memory_used_bytes", "The card's memory used by anyone."},
        [READING_MEMORY_TOTAL] = {"gpu_memory_total_bytes", "All of the card's memory."},
        [READING_TEMPERATURE] = {"gpu_temperature_celsius", "The temperature of the chip."},
    };
    static const char *const throttles[READING_COUNT] = {
        [READING_THROTTLED_BY_POWER] = "power",
        [READING_THROTTLED_BY_HEAT] = "thermal",
        [READING_THROTTLED_BY_HARDWARE] = "hardware",
    };
    for (Reading reading = 0; reading < READING_COUNT; reading++) {
        const char *throttle = throttles[reading];
        if (!throttle)
            metrics_begin(metrics, families[reading].name, "gauge", families[reading].help);
        else if (reading == READING_THROTTLED_BY_POWER)
            metrics_begin(metrics, "gpu_throttled", "gauge", "1 while the clocks are held down.");
        for (const Device *device = devices; device < devices + count; device++) {
            const double value = device->readings.values[reading];
            if (!isnan(value))
                metrics_value(metrics,
                              throttle ? LABELS("device", device->label, "reason", throttle)
                                       : LABELS("device", device->label),
                              value);
        }
    }
}

static void write_devices(Metrics *metrics, const Engine *engine) {
    Device devices[MAX_DEVICES];
    const int32_t count = engine->device_count;
    const bool readable = engine->devices[0]->backend->read_sensors && !engine->device_lost;
    for (int32_t index = 0; index < count; index++) {
        const Backend *backend = engine->devices[index]->backend;
        devices[index].executor = engine->devices[index];
        g_snprintf(devices[index].label, sizeof devices[index].label, "%d", index);
        if (readable)
            devices[index].readings = backend->read_sensors(backend);
    }
    metrics_begin(metrics, "gpus", "gauge", "GPUs in use; 0 once one has failed.");
    metrics_value(metrics, NULL, engine->device_lost ? 0 : engine->options.gpu_count);
    write_launches(metrics, devices, count);
    if (readable)
        write_readings(metrics, devices, count);
}

void engine_write_metrics(Engine *engine, Metrics *metrics) {
    const EngineStatus status = engine_status(engine);
    write_jobs(metrics, engine, &status);
    write_codecs(metrics, &status);
    write_queue(metrics, engine, &status);
    write_memory(metrics, &status);
    write_devices(metrics, engine);
}
