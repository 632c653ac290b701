/* Each HTTP thread is a libmicrohttpd daemon of its own, and one acceptor deals connections to them
 * in turn. The library's own pool lets one thread take most connections, and has to be quiesced,
 * which can panic, to leave an inherited socket open. */
#include "http/server.h"

#include "base/log.h"
#include "http/connections.h"
#include "http/routes.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Holds the headers and one read of the body. The library clears it after every request, so
     * more is slower. */
    CONNECTION_BYTES = 128 << 10,
    POOL_SHARE_ON_CREDIT = 4, /* so that slow uploads cannot fill the pinned pool */
    MAX_CONNECTIONS = 8192,
    SPARE_DESCRIPTORS = 256, /* for the GPU driver and the threads' event loops */
    IDLE_SECONDS = 60,
    DRAIN_UPLOAD_SECONDS = 10,
    SWEEP_MS = 500,
    FULL_PAUSE_MS = 10,
};

struct Server {
    Service service;
    Connections connections;
    const Listeners *listeners;
    unsigned connection_limit;
    GPtrArray *daemons;
    unsigned next_daemon;
    GThread *acceptor;
    int quit_event;
    _Atomic int64_t uploads_end_at;
};

/* Raises the limit on open files as far as we need and may, and returns the connections it fits. */
static unsigned claim_descriptors(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t wanted = MIN(files.rlim_max, MAX_CONNECTIONS + SPARE_DESCRIPTORS);
    if (files.rlim_cur < wanted &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, files.rlim_max}) != 0)
        wanted = files.rlim_cur;
    /* Growing the kernel's table of descriptors stalls a threaded process for tens of milliseconds,
     * so it is done now and not under some request. */
    close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)wanted - 1));
    return (unsigned)(wanted - MIN(wanted / 2, SPARE_DESCRIPTORS));
}

static G_GNUC_PRINTF(2, 0) void log_library(void *closure G_GNUC_UNUSED, const char *format,
                                            va_list arguments) {
    if (!log_enabled(LOG_LEVEL_DEBUG))
        return;
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    log_line(LOG_LEVEL_DEBUG, "libmicrohttpd: %s", text);
}

static struct MHD_Daemon *start_daemon(Server *server) {
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET |
                     MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG;
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, request_advance, &server->service,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, request_new, &server->service,
        MHD_OPTION_NOTIFY_COMPLETED, request_free, &server->service,
        MHD_OPTION_NOTIFY_CONNECTION, connections_track, &server->connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, server->connection_limit + SPARE_DESCRIPTORS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    /* clang-format on */
}

static void stop_daemon(void *daemon) {
    MHD_stop_daemon(daemon);
}

/* Returns false when no connection can be taken for now. It then waits in the socket's backlog. */
static bool accept_connection(Server *server, const Listener *listener) {
    bool left_for_successor = server->listeners->inherited && server->service.stopping;
    if (left_for_successor || connections_count(&server->connections) >= server->connection_limit)
        return false;
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    int descriptor = accept4(listener->descriptor, (struct sockaddr *)&peer, &length,
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0)
        return errno == EAGAIN || errno == ECONNABORTED;
    if (listener->is_tcp)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct MHD_Daemon *daemon =
        g_ptr_array_index(server->daemons, server->next_daemon++ % server->daemons->len);
    return MHD_add_connection(daemon, descriptor, (struct sockaddr *)&peer, length) == MHD_YES;
}

static void *run_acceptor(void *closure) {
    Server *server = closure;
    int64_t next_sweep = 0;
    const int count = server->listeners->count;
    g_autofree struct pollfd *watches = g_new(struct pollfd, count + 1);
    watches[0] = (struct pollfd){.fd = server->quit_event, .events = POLLIN};
    for (int index = 0; index < count; index++)
        watches[index + 1] = (struct pollfd){server->listeners->each[index].descriptor, POLLIN, 0};
    for (;;) {
        poll(watches, (nfds_t)count + 1, SWEEP_MS);
        if (watches[0].revents)
            return NULL;
        for (int index = 0; index < count; index++) {
            if (watches[index + 1].revents &&
                !accept_connection(server, &server->listeners->each[index]))
                poll(watches, 1, FULL_PAUSE_MS);
        }

        int64_t now = g_get_monotonic_time();
        if (now >= next_sweep) {
            connections_sweep(&server->connections, now < server->uploads_end_at ? now : INT64_MAX);
            next_sweep = now + SWEEP_MS * G_TIME_SPAN_MILLISECOND;
        }
    }
}

static bool start_threads(Server *server, int32_t threads, GError **error) {
    for (int32_t index = 0; index < threads; index++) {
        struct MHD_Daemon *daemon = server->quit_event >= 0 ? start_daemon(server) : NULL;
        if (!daemon)
            return fail(error, ERROR_OVERLOADED,
                        "cannot start an HTTP thread: %s; lower http-threads, or raise the limits "
                        "on open files and tasks",
                        g_strerror(errno));
        g_ptr_array_add(server->daemons, daemon);
    }
    server->acceptor = g_thread_try_new("acceptor", run_acceptor, server, error);
    return server->acceptor != NULL;
}

Server *server_new(const ServerOptions *options, GError **error) {
    if (options->policy->certificate) {
        fail(error, ERROR_NOT_IMPLEMENTED, "this build cannot serve HTTPS; leave tls-cert out");
        return NULL;
    }
    g_autoptr(Server) server = g_new0(Server, 1);
    server->service.engine = options->engine;
    server->service.site = options->site;
    server->service.max_body = options->max_body;
    server->service.upload_credit.limit =
        host_pool_status(engine_host_pool(options->engine)).capacity / POOL_SHARE_ON_CREDIT;
    server->service.id_prefix = g_random_int();
    server->service.started_at = g_get_real_time();
    server->service.connections = &server->connections;
    server->service.tally = tally_new(route_names());
    pthread_mutex_init(&server->connections.lock, NULL);
    pthread_mutex_init(&server->service.policy.lock, NULL);
    server_set_policy(server, policy_ref(options->policy));
    server->listeners = options->listeners;
    server->connection_limit = claim_descriptors();
    server->daemons = g_ptr_array_new_with_free_func(stop_daemon);
    server->quit_event = eventfd(0, EFD_CLOEXEC);
    server->uploads_end_at = INT64_MAX;
    return start_threads(server, options->threads, error) ? g_steal_pointer(&server) : NULL;
}

void server_set_policy(Server *server, Policy *policy) {
    current_policy_set(&server->service.policy, policy);
}

void server_note_reload(Server *server, bool succeeded) {
    server->service.reload_failed = !succeeded;
}

void server_begin_drain(Server *server) {
    server->service.stopping = true;
    server->uploads_end_at = g_get_monotonic_time() + DRAIN_UPLOAD_SECONDS * G_TIME_SPAN_SECOND;
}

bool server_is_idle(const Server *server) {
    return server->service.accepted == 0;
}

void server_free(Server *server) {
    if (!server)
        return;
    if (server->acceptor) {
        eventfd_write(server->quit_event, 1);
        g_thread_join(server->acceptor);
    }
    g_ptr_array_unref(server->daemons);
    if (server->quit_event >= 0)
        close(server->quit_event);
    server_set_policy(server, NULL);
    tally_free(server->service.tally);
    pthread_mutex_destroy(&server->connections.lock);
    g_free(server);
}
