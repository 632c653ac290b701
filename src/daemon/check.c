#include "config.h"

#include "daemon/check.h"

#include "codec/isolated/client.h"
#include "config/config.h"
#include "cuda/cuda.h"
#include "daemon/startup.h"
#include "http/listener.h"
#include "jobs/worker.h"
#include "store/store.h"

#include <stdio.h>

static G_GNUC_PRINTF(2, 3) void report(const char *topic, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%-14s %s\n", topic, text);
    (void)fflush(stdout);
}

static void report_size(const char *topic, uint64_t bytes) {
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    report(topic, "%s", size);
}

static bool check_settings(const Settings *settings, GError **error) {
    if (!listener_check(settings, error))
        return settings_blame_listen(settings, error);
    report("settings", "%s", settings->config ? settings->config : "no file");
    report("listen", "%s", settings->listen);
    report("threads", "%d for images, %d for HTTP", settings->threads, settings->http_threads);
    report_size("host memory", settings->host_memory);
    return true;
}

static void report_rules(const StoreRules *rules, const char *topic, const char *root) {
    report(topic, "%s", root ? root : "none");
    for (guint index = 0; index < rules->allowed->len; index++) {
        const Location *prefix = rules->allowed->pdata[index];
        if (prefix->scheme == SCHEME_LOCAL && !root)
            report(rules->role, "%s, but there is no %s-root", prefix->shown, rules->role);
        else if (prefix->scheme != SCHEME_LOCAL && !store_has_network())
            report(rules->role, "%s, but this build has no libcurl", prefix->shown);
        else
            report(rules->role, "%s", prefix->shown);
    }
}

static void report_config(const Config *config, const Settings *settings) {
    g_autofree char *origins = config->origins ? g_strjoinv(", ", config->origins) : NULL;
    report("tokens", "%u", config->tokens ? config->tokens->len : 0);
    report("signing keys", "%u", config->signer.keys->len);
    report("certificate", "%s", config->certificate ? settings->tls_cert : "none");
    report("origins", "%s", origins ? origins : "none");
    const StoreRules *rules = config->rules;
    report_rules(rules, "source root", settings->source_root);
    report_rules(rules->destinations, "results root", settings->destination_root);
    const S3Account *s3 = rules->s3 ? rules->s3 : rules->destinations->s3;
    if (s3)
        report("s3", "%s in %s, %s credentials", s3->endpoint, s3->region,
               s3->keys[S3_KEY_ID] ? "with" : "without");
}

/* A broker that is away is no fault, since the daemon starts without it. */
static bool check_broker(const Settings *settings, GError **error) {
    if (!worker_check_settings(settings, error))
        return false;
    g_autofree char *state = settings->nats.servers ? worker_probe(settings) : NULL;
    report("broker", "%s", state ? state : "none");
    return true;
}

static void report_formats(const char *topic, bool (*is_listed)(Format format)) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (is_listed(format))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", FORMATS[format].name);
    }
    report(topic, "%s", names->len ? names->str : "none");
}

static bool check_codecs(GError **error) {
    report_formats("formats", format_is_built);
    if (!codec_start_sandboxes(error))
        return false;
    report_formats("sandboxed", codec_decodes_in_sandbox);
    g_autofree char *restrictions = g_strjoinv(", ", (char **)isolated_restrictions());
    report("restrictions", "%s", *restrictions ? restrictions : "none needed");
    return true;
}

static void report_cuda_version(const char *topic, int32_t version, const char *otherwise) {
    if (version)
        report(topic, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    else
        report(topic, "%s", otherwise);
}

static void report_cuda(void) {
    CudaVersions cuda = cuda_versions();
    report_cuda_version("runtime", cuda.runtime_version, "built without CUDA");
    report("architectures", "%s", cuda.architectures ? cuda.architectures : "none compiled in");
    report_cuda_version("driver", cuda.driver_version,
                        cuda.runtime_version ? "none found" : "not looked for");
    g_autoptr(GError) absence = NULL;
    report("compiler", "%s",
           cuda_find_compiler(&absence) ? "NVRTC, for site filters" : absence->message);
}

static void report_engine(Engine *engine, const Settings *settings, const char *why_cpu) {
    EngineStatus status = engine_status(engine);
    if (why_cpu)
        report("backend", "cpu, because no GPU is usable: %s", why_cpu);
    else
        report("backend", "%s", status.backend->name);
    const Backend *backend;
    bool has_watchdog = false;
    for (int32_t index = 0; (backend = engine_device(engine, index)); index++) {
        const DeviceInfo *device = &backend->device;
        report("device", "%s (%s, %d processors)", device->name, device->architecture,
               device->processors);
        if (backend->memory_bytes)
            report_size("device memory", backend->memory_bytes);
        if (backend->hardware == HARDWARE_GPU) {
            engine_try_video(engine, index);
            g_autofree char *video = engine_describe_video(engine, index);
            report("video decoders", "%s", video);
        }
        has_watchdog |= device->has_watchdog;
    }
    report("watchdog", "%s; launches are kept under %g ms",
           has_watchdog ? "yes, a card drives a display" : "none", status.max_launch_ms);
    if (status.body_bytes_limit < settings->max_body)
        report("note", "bodies are limited to %zu bytes, below max-body; raise host-memory",
               status.body_bytes_limit);
}

static bool check_site(const Site *site, const Settings *settings, GError **error) {
    report("watermarks", "%u", settings->watermarks->len);
    report("presets", "%u", settings->presets->len);
    int faults = 0;
    for (const FilterEntry *entry = site_filters(site); entry->name; entry++) {
        const char *state = entry->fault ? "did not load"
                            : entry->operation->loaded[0].backend
                                ? "ready"
                                : "listed, but needs a GPU, which also checks its memory and speed";
        report("filter", "%s: %s", entry->name, state);
        faults += entry->fault != NULL;
    }
    return faults == 0 ||
           fail(error, ERROR_BROKEN_FILTER, "%d filter%s did not load, as told above", faults,
                faults == 1 ? "" : "s");
}

bool check_installation(const Settings *settings, GError **error) {
    report("version", "%s", PACKAGE_VERSION);
    g_autoptr(Engine) engine = NULL; /* first, since it must outlive the configuration */
    g_autoptr(Config) config =
        check_settings(settings, error) ? config_load(settings, NULL, NULL, error) : NULL;
    if (!config)
        return false;
    report_config(config, settings);
    if (!check_broker(settings, error) || !check_codecs(error))
        return false;
    report_cuda();

    g_autofree char *why_cpu = NULL;
    engine = startup_engine(settings, NULL, &why_cpu, error);
    if (!engine)
        return false;
    report_engine(engine, settings, why_cpu);
    if (!engine_self_test(engine, error)) {
        g_prefix_error(error, "the self-test failed: ");
        return false;
    }
    report("self-test", "passed");
    return config_load_site(config, settings, engine, NULL, error) &&
           check_site(config->site, settings, error);
}
