#include "config.h"

#include "daemon/serve.h"

#include "base/log.h"
#include "base/systemd.h"
#include "daemon/reload.h"
#include "daemon/startup.h"
#include "daemon/watchdog.h"
#include "http/acceptor.h"
#include "routes/routes.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    TRANSFER_GRACE_SECONDS = 15, /* beside `timeout`, for the last uploads and replies */
    DEVICE_LOST_GRACE_SECONDS = 10,
    REFUSAL_GRACE_SECONDS = 1,
    LEAST_STORE_THREADS = 4, /* they wait for disks, so even a small machine needs several */
    DRAIN_POLL_NANOSECONDS = 5 * 1000 * 1000,
};

static atomic_bool device_lost;

static void on_device_lost(void *context G_GNUC_UNUSED) {
    device_lost = true;
    kill(getpid(), SIGUSR1);
}

/* Threads inherit the mask, so these signals reach only the main thread's waits. */
static void block_signals(sigset_t *signals) {
    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGHUP);
    sigaddset(signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
}

static bool asks_to_stop(int signal_number) {
    return signal_number == SIGTERM || signal_number == SIGINT;
}

/* A further request to stop ends the wait, and the engine then interrupts what is left. */
static void wait_until_idle(Server *server, const Worker *worker, const sigset_t *signals,
                            double seconds) {
    const struct timespec pause = {.tv_nsec = DRAIN_POLL_NANOSECONDS};
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    while (!(server_is_idle(server) && (!worker || worker_is_idle(worker))) &&
           g_get_monotonic_time() < deadline) {
        if (asks_to_stop(sigtimedwait(signals, NULL, &pause)))
            return;
    }
}

/* The engine stays open until the server is idle, since uploads under way still need it. */
static void drain(Server *server, const sigset_t *signals, double grace_seconds) {
    Worker *worker = server->services->worker;
    server_begin_drain(server);
    if (worker)
        worker_begin_drain(worker);
    systemd_notify("STOPPING=1");
    systemd_report("%sFinishing accepted requests", device_lost ? "The GPU failed. " : "");
    log_line(LOG_LEVEL_INFO, "stopping; accepted requests have %g s to finish", grace_seconds);
    wait_until_idle(server, worker, signals, grace_seconds);
    store_drain(server->services->deliveries.store);
    engine_drain(server->engine, 0);
    if (worker)
        worker_close(worker);
    wait_until_idle(server, NULL, signals, REFUSAL_GRACE_SECONDS);
}

static void log_backend(Engine *engine, const char *why_cpu) {
    if (why_cpu)
        log_line(LOG_LEVEL_WARNING, "using the CPU, because no GPU is usable: %s", why_cpu);
    const Backend *backend;
    for (int32_t index = 0; (backend = engine_device(engine, index)); index++) {
        log_line(LOG_LEVEL_INFO, "prismd %s, backend %s: %s (%s)", PACKAGE_VERSION, backend->name,
                 backend->device.name, backend->device.architecture);
        if (backend->hardware == HARDWARE_GPU) {
            g_autofree char *video = engine_describe_video(engine, index);
            log_line(LOG_LEVEL_INFO, "video decoders for WebP and HEIC: %s", video);
        }
    }
}

static void report_ready(Engine *engine, const GError *reload_failure) {
    const EngineStatus status = engine_status(engine);
    systemd_report(
        "Serving on %s%s%s%s",
        status.backend->hardware == HARDWARE_GPU ? status.backend->device.name : "the CPU",
        status.gpu_missing ? ", because no GPU is usable" : "",
        reload_failure ? "; not reloaded: " : "", reload_failure ? reload_failure->message : "");
    systemd_notify("READY=1");
}

static void reload_and_report(Server *server, const Settings *settings,
                              const SettingsSources *sources) {
    systemd_notify("RELOADING=1\nSTATUS=Reloading");
    g_autoptr(GError) error = NULL;
    server->services->reload_failed =
        !reload(settings, sources, server->engine, server->config, &error);
    if (error)
        log_line(LOG_LEVEL_ERROR, "not reloaded, and the old settings stay: %s", error->message);
    else
        log_line(LOG_LEVEL_ALWAYS, "reloaded");
    report_ready(server->engine, error);
}

static bool run(Server *server, const Listeners *listeners, const sigset_t *signals,
                const Settings *settings, const SettingsSources *sources, GError **error) {
    for (int index = 0; index < listeners->count; index++)
        log_line(LOG_LEVEL_ALWAYS, "listening on %s", listeners->each[index].url);
    if (server->services->worker)
        worker_begin(server->services->worker);
    report_ready(server->engine, NULL);

    for (int received = 0; !device_lost && !asks_to_stop(received);) {
        sigwait(signals, &received);
        if (received == SIGHUP)
            reload_and_report(server, settings, sources);
    }
    drain(server, signals,
          device_lost ? DEVICE_LOST_GRACE_SECONDS
                      : settings->timeout_seconds + TRANSFER_GRACE_SECONDS);
    return !device_lost ||
           fail(error, ERROR_DEVICE, "the GPU failed, and only a new process can use it again");
}

static Acceptor *start_http(Server *server, Store *store, const Listeners *listeners,
                            const Settings *settings, GError **error) {
    const BatchesOptions batches = {server->engine, settings->max_batch, settings->max_body,
                                    settings->spool_dir ? settings->spool_dir : g_get_tmp_dir()};
    batches_init(&server->services->batches, &batches);
    deliveries_init(&server->services->deliveries, server->engine, store);
    Acceptor *acceptor = NULL;
    if (!server_init(server) || !(acceptor = acceptor_new(server, listeners, settings->http_threads,
                                                          store_descriptors(store))))
        fail(error, ERROR_OVERLOADED,
             "cannot start an HTTP thread: %s; lower http-threads, or raise the limits on open "
             "files and tasks",
             g_strerror(errno));
    return acceptor;
}

static void stop_http(Server *server, Acceptor *acceptor) {
    batches_close(&server->services->batches);
    acceptor_free(acceptor);
    deliveries_clear(&server->services->deliveries);
    server_clear(server);
}

static Store *start_store(const Settings *settings, Engine *engine, GError **error) {
    const StoreOptions options = {.pool = engine_host_pool(engine),
                                  .budget = engine_body_budget(engine),
                                  .threads = MAX(settings->http_threads, LEAST_STORE_THREADS),
                                  .max_fetches = (uint32_t)settings->max_fetches,
                                  .max_puts = worker_most_jobs(settings)};
    return store_new(&options, error);
}

bool serve(const Settings *settings, const SettingsSources *sources, GError **error) {
    sigset_t signals;
    block_signals(&signals);

    g_autoptr(Listeners) listeners = NULL;
    g_autoptr(Engine) engine = NULL; /* before the configuration, which it must outlive */
    g_autoptr(Config) config = config_load(settings, NULL, NULL, error);
    if (config && worker_check_settings(settings, error))
        listeners = listeners_new(settings, error);
    if (!listeners || !codec_start_sandboxes(error))
        return false;
    systemd_report("Warming up");
    g_autofree char *why_cpu = NULL;
    engine = startup_engine(settings, on_device_lost, &why_cpu, error);
    if (!engine)
        return false;
    /* A GPU that failed while warming up has already been replaced by the CPU. */
    if (why_cpu)
        device_lost = false;
    log_backend(engine, why_cpu);

    g_autoptr(Store) store = start_store(settings, engine, error);
    if (!store)
        return false;
    g_autoptr(Watchdog) watchdog G_GNUC_UNUSED = watchdog_start();
    if (!config_load_site(config, settings, engine, NULL, error))
        return false;

    CurrentConfig current = {PTHREAD_MUTEX_INITIALIZER, g_steal_pointer(&config)};
    Services services = {0};
    bool served =
        !settings->nats.servers ||
        (services.worker = worker_new(&(WorkerOptions){settings, engine, store, &current}, error));
    if (served) {
        Server server = {.routes = ROUTES,
                         .services = &services,
                         .engine = engine,
                         .config = &current,
                         .max_body = settings->max_body,
                         .has_successor = listeners->inherited};
        Acceptor *acceptor = start_http(&server, store, listeners, settings, error);
        served = acceptor && run(&server, listeners, &signals, settings, sources, error);
        stop_http(&server, acceptor);
    }
    worker_free(services.worker);
    current_config_set(&current, NULL);
    return served;
}
