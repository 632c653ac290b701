#include "http/dispatch.h"

#include "base/progress.h"
#include "http/access.h"
#include "http/access_log.h"
#include "http/reply.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A client that sends before it reads sees a refusal only if we take its whole body first. Past
 * this many unwanted bytes we stop being polite. */
static const uint64_t max_discarded_bytes = UINT64_C(1) << 30;

enum {
    STEP_SECONDS = 30,        /* a step never waits, so one that takes this long is stuck */
    STATUS_CLIENT_LEFT = 499, /* before it was answered, as in nginx */
};

/* The client's own, if it is plain text. */
static void assign_id(Request *request) {
    const char *id = request_header(request, "X-Request-Id");
    const size_t length = id ? strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:") : 0;
    if (length > 0 && length <= REQUEST_ID_MAX_LENGTH && !id[length])
        g_strlcpy(request->id, id, sizeof request->id);
    else
        (void)snprintf(request->id, sizeof request->id, "%08" PRIx32 "-%08" PRIx64,
                       request->server->id_prefix, request->server->next_id++);
}

/* Counts first and looks second, so that a drain cannot miss a request that it did not refuse. */
static bool accept_work(Request *request, GError **error) {
    request->server->accepted++;
    request->accepted = request->server->has_successor || server_is_open(request->server, error);
    if (!request->accepted)
        request->server->accepted--;
    return request->accepted;
}

/* Past the pool, uploads fault their pages in on HTTP threads. Under overload that slows them all,
 * so that ever more are under way. */
static bool check_room(const Request *request, GError **error) {
    Engine *engine = request->server->engine;
    if (engine_has_long_queue(engine) && !body_would_fit_pool(&request->body))
        return fail(error, ERROR_OVERLOADED, "the GPU's queue is full; try again shortly");
    return engine_check_room(engine, error);
}

static bool admit(Request *request, const char *method, GError **error) {
    const Route *route = request->route;
    if (access_is_preflight(request, method)) {
        request->next_step = access_answer_preflight;
        return true;
    }
    if (!(route->authorise ? route->authorise(request, error)
                           : access_check(request, !route->needs_no_token, error)) ||
        !route_check_method(route, request->path, method, error))
        return false;
    if (!route->is_work)
        return true;
    return accept_work(request, error) && (!route->admit || route->admit(request, error)) &&
           (route->receive || body_expect(&request->body, request->declared_bytes, error)) &&
           (!route->needs_room || check_room(request, error));
}

static bool refuse(Request *request) {
    return (request->route->refuse ? request->route->refuse : reply_problem)(request,
                                                                             request->refusal);
}

static bool expects_continue(const Request *request) {
    const char *expectation = request_header(request, MHD_HTTP_HEADER_EXPECT);
    return expectation && g_ascii_strcasecmp(expectation, "100-continue") == 0;
}

/* A reply queued here, before the body, closes the connection. */
static bool begin(Request *request, const char *path, const char *method) {
    const Server *server = request->server;
    /* The decoded path would end at an encoded zero, and pass for a shorter one. */
    const char *zero = strstr(request->target, "%00");
    request->path = zero && (!request->query || zero < request->query) ? request->target : path;
    g_strlcpy(request->method, method, sizeof request->method);
    current_config_follow(server->config, &request->client->config);
    request->config = request->client->config;
    assign_id(request);

    const bool is_framed = request_read_length(request, &request->refusal);
    request->route_index =
        is_framed ? route_find(server->routes, request->config, request->path, request->target)
                  : server->route_count - 1;
    request->route = server->routes[request->route_index];
    request->refused_early =
        !is_framed ||
        (!admit(request, method, &request->refusal) &&
         (expects_continue(request) || request->declared_bytes > max_discarded_bytes));
    return !request->refused_early || refuse(request);
}

/* In this order, since a job borrows the body. */
static void release(Request *request) {
    if (request->state)
        request->free_state(g_steal_pointer(&request->state));
    body_release(&request->body);
}

static bool receive(Request *request, const char *data, size_t size) {
    const Route *route = request->route;
    request->received_bytes += size;
    request->client->received_bytes += size;
    if (request->accepted && !request->refusal &&
        (route->receive ? route->receive(request, data, size, &request->refusal)
                        : body_append(&request->body, data, size, &request->refusal)))
        return true;
    release(request);
    request->discarded_bytes += size;
    return request->discarded_bytes <= max_discarded_bytes;
}

static bool answer(Request *request) {
    connection_await(request->client, NULL, NULL);
    Handler *step = request->next_step ? request->next_step : request->route->handle;
    return (!request->refusal && step(request, &request->refusal)) ||
           (request->refusal && refuse(request));
}

static void promise_step(int64_t now) {
    progress_promise("an HTTP thread", now + STEP_SECONDS * G_TIME_SPAN_SECOND);
}

void *dispatch_open(void *closure, const char *target, struct MHD_Connection *connection) {
    Server *server = closure;
    size_t target_bytes = strlen(target) + 1;
    Request *request = g_malloc0(sizeof *request + target_bytes);
    request->server = server;
    request->connection = connection;
    request->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request->began_at = g_get_monotonic_time();
    connection_enter(request->client, PHASE_RECEIVING, request->began_at);
    request->body = (Body){.pool = engine_host_pool(server->engine),
                           .budget = engine_body_budget(server->engine),
                           .credit = &server->upload_credit,
                           .max_body = server->max_body};
    memcpy(request->target, target, target_bytes);
    const char *mark = strchr(request->target, '?');
    request->query = mark ? mark + 1 : NULL;
    return request;
}

enum MHD_Result dispatch_advance(void *closure G_GNUC_UNUSED,
                                 struct MHD_Connection *connection G_GNUC_UNUSED, const char *path,
                                 const char *method, const char *version G_GNUC_UNUSED,
                                 const char *data, size_t *size, void **context) {
    Request *request = *context;
    if (!request)
        return MHD_NO;
    promise_step(g_get_monotonic_time());
    const bool stays_open = !request->route ? begin(request, path, method)
                            : *size == 0    ? answer(request)
                                            : receive(request, data, *size);
    *size = 0;
    progress_rest();
    return stays_open ? MHD_YES : MHD_NO;
}

static void record(const Request *request) {
    RequestMetrics *counts = &request->server->metrics[request->route_index];
    counts->statuses[request->status % STATUS_LIMIT]++;
    distribution_add(&counts->durations, &MICROSECONDS_SCALE, (uint64_t)request->microseconds);
    counts->received_bytes += request->received_bytes;
    counts->sent_bytes += request->sent_bytes;
    access_log_add(request);
}

void dispatch_close(void *closure, struct MHD_Connection *connection G_GNUC_UNUSED, void **context,
                    enum MHD_RequestTerminationCode reason) {
    Server *server = closure;
    Request *request = g_steal_pointer(context);
    if (!request)
        return;
    const int64_t now = g_get_monotonic_time();
    const bool completed = reason == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    promise_step(now);
    connection_enter(request->client, PHASE_WAITING, now);
    request->microseconds = now - request->began_at;
    if (!completed || !request->status)
        request->status = STATUS_CLIENT_LEFT;
    if (request->route)
        record(request);
    if (request->refused_early && completed)
        linger_add(server->linger, request->client->descriptor, now);
    release(request);
    g_clear_pointer(&request->result_headers, g_ptr_array_unref);
    g_clear_error(&request->refusal);
    g_free(request->signed_query);
    if (request->accepted)
        server->accepted--;
    g_free(request);
    progress_rest();
}
