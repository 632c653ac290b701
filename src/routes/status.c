/* The routes that describe the daemon. */
#include "config.h"

#include "codec/isolated/client.h"
#include "http/reply.h"
#include "routes/routes.h"

static json_t *describe_formats(void) {
    json_t *formats = json_array();
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (format_is_built(format))
            json_array_append_new(formats, json_string(FORMATS[format].name));
    }
    return formats;
}

static json_t *describe_sandbox(void) {
    json_t *formats = json_array(), *restrictions = json_array();
    uint64_t crashes = 0;
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (codec_decodes_in_sandbox(format))
            json_array_append_new(formats, json_string(FORMATS[format].name));
        crashes += isolated_count(format, EXIT_CRASHED);
    }
    for (const char *const *name = isolated_restrictions(); *name; name++)
        json_array_append_new(restrictions, json_string(*name));
    return json_pack("{s:o, s:o, s:I}", "formats", formats, "restrictions", restrictions, "crashes",
                     (json_int_t)crashes);
}

static json_t *describe_filters(const Site *site) {
    json_t *filters = json_array();
    for (const FilterEntry *entry = site_filters(site); entry->name; entry++)
        json_array_append_new(filters, json_pack("{s:s, s:b, s:s*}", "name", entry->name, "loaded",
                                                 entry->operation != NULL, "error", entry->fault));
    return filters;
}

/* clang-format off */
static json_t *describe_devices(const Engine *engine, bool lost) {
    json_t *devices = json_array();
    const Backend *backend;
    for (int32_t index = 0; (backend = engine_device(engine, index)); index++) {
        const DeviceInfo *device = &backend->device;
        json_array_append_new(devices, json_pack("{s:s, s:s, s:i, s:I, s:b, s:b}",
            "name", device->name,
            "architecture", device->architecture,
            "processors", device->processors,
            "memory", (json_int_t)device->total_memory,
            "watchdog", device->has_watchdog,
            "lost", lost));
    }
    return devices;
}

static json_t *describe_share(size_t used, size_t limit) {
    return json_pack("{s:I, s:I}", "used", (json_int_t)used, "limit", (json_int_t)limit);
}

static json_t *describe_memory(const EngineStatus *status) {
    json_t *pool = describe_share(status->pool.used, status->pool.capacity);
    json_object_set_new(pool, "overflows", json_integer((json_int_t)status->pool.overflows));
    return json_pack("{s:o, s:o, s:o, s:o}",
        "bodies", describe_share(status->body_bytes, status->body_bytes_limit),
        "jobs", describe_share(status->job_bytes, status->job_bytes_limit),
        "pool", pool,
        "device", describe_share(status->device_bytes, status->device_bytes_limit));
}

static json_t *describe_queue(const EngineStatus *status) {
    return json_pack("{s:I, s:I, s:I, s:I}",
        "waiting", (json_int_t)status->jobs_waiting,
        "running", (json_int_t)status->jobs_running,
        "succeeded", (json_int_t)status->jobs_succeeded,
        "failed", (json_int_t)status->jobs_failed);
}

static json_t *describe_batches(const Batches *batches) {
    return json_pack("{s:I, s:I}",
        "running", (json_int_t)batches->running,
        "spooled", (json_int_t)batches->spooled_bytes);
}

static json_t *describe_sources(const Deliveries *deliveries) {
    const StoreStatus status = store_status(deliveries->store);
    return json_pack("{s:b, s:I, s:I, s:I, s:I, s:I, s:I}",
        "network", store_has_network(),
        "running", (json_int_t)status.running,
        "fetched", (json_int_t)status.endings[ENDING_FETCHED],
        "unchanged", (json_int_t)status.endings[ENDING_UNCHANGED],
        "failed", (json_int_t)status.endings[ENDING_FAILED],
        "shared", (json_int_t)deliveries->shared,
        "not_modified", (json_int_t)deliveries->not_modified);
}

static bool send_status(Request *request, GError **error G_GNUC_UNUSED) {
    EngineStatus status = engine_status(request->server->engine);
    const uint64_t *fallbacks = status.fallbacks;
    const uint64_t jobs_on_cpu = fallbacks[FALLBACK_DEVICE_MEMORY] + fallbacks[FALLBACK_DEVICE_LOST];
    const uint64_t encoded_on_cpu = status.declines[STAGE_ENCODE] + fallbacks[FALLBACK_ENCODER_MEMORY];
    const uint64_t decoded_on_cpu = status.declines[STAGE_DECODE] + fallbacks[FALLBACK_DECODER_MEMORY];
    const Services *services = request->server->services;
    return reply_json(request, json_pack("{s:s, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?, s:o, s:I, s:I, s:I, s:I, s:I, s:f, s:f}",
        "version", PACKAGE_VERSION,
        "backend", status.backend->name,
        "ready", server_is_open(request->server, NULL),
        "devices", describe_devices(request->server->engine, status.device_lost),
        "formats", describe_formats(),
        "sandbox", describe_sandbox(),
        "filters", describe_filters(request->config->site),
        "queue", describe_queue(&status),
        "batches", describe_batches(&services->batches),
        "sources", describe_sources(&services->deliveries),
        "jobs", services->worker ? worker_describe(services->worker) : NULL,
        "memory", describe_memory(&status),
        "cpu_fallbacks", (json_int_t)jobs_on_cpu,
        "decoder_fallbacks", (json_int_t)decoded_on_cpu,
        "encoder_fallbacks", (json_int_t)encoded_on_cpu,
        "encoder_retries", (json_int_t)status.encoder_retries,
        "launches", (json_int_t)status.launches,
        "longest_launch_ms", status.longest_launch_ms,
        "max_launch_ms", status.max_launch_ms));
}
/* clang-format on */

static bool send_operations(Request *request, GError **error G_GNUC_UNUSED) {
    return reply_json(request, pipeline_describe_operations(request->config->site));
}

static bool send_health(Request *request, GError **error G_GNUC_UNUSED) {
    return reply_json(request, json_pack("{s:s}", "status", "ok"));
}

static bool send_readiness(Request *request, GError **error) {
    return server_is_open(request->server, error) &&
           reply_json(request, json_pack("{s:s}", "status", "ready"));
}

/* Probes come under any name, and tell nothing. */
static bool allow_probe(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    return true;
}

static bool is_health_under(const char *prefix, const char *path) {
    return g_str_has_prefix(path, prefix) && g_str_equal(path + strlen(prefix), "/health");
}

/* Where other servers' probes look. */
static bool is_health_alias(const Config *config, const char *path) {
    return is_health_under("", path) || is_health_under(config->dialect->prefix, path) ||
           is_health_under(config->imaginary_prefix, path);
}

const Route ROUTE_STATUS = {"/v1/status", .handle = send_status};
const Route ROUTE_OPERATIONS = {"/v1/ops", .handle = send_operations};
const Route ROUTE_HEALTH = {"/healthz", .needs_no_token = true, .has_alias = is_health_alias,
                            .authorise = allow_probe, .handle = send_health};
const Route ROUTE_READINESS = {"/readyz", .needs_no_token = true, .authorise = allow_probe,
                               .handle = send_readiness};
