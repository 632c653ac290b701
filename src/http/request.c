#include "http/request.h"

#include "http/connections.h"
#include "http/cors.h"
#include "http/reply.h"
#include "http/routes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A client that sends before it reads sees a refusal only if we take its whole body first. Past
 * this many unwanted bytes we stop being polite. */
static const uint64_t max_discarded_bytes = UINT64_C(1) << 30;

/* After its first seconds, an upload must have kept up this rate. */
enum { UPLOAD_GRACE_SECONDS = 30, UPLOAD_MIN_BYTES_PER_SECOND = 4096 };

/* How the headers say that the body ends. */
typedef struct {
    bool has_length, chunked, invalid;
    guint64 length;
} Framing;

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result note_framing(void *closure, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value) {
    Framing *framing = closure;
    if (g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0) {
        guint64 length = 0;
        framing->invalid |= !g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &length, NULL) ||
                            (framing->has_length && length != framing->length);
        framing->has_length = true;
        framing->length = length;
    } else if (g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0) {
        framing->invalid |= framing->chunked || g_ascii_strcasecmp(value, "chunked") != 0;
        framing->chunked = true;
    }
    framing->invalid |= framing->chunked && framing->has_length;
    return MHD_YES;
}

static bool is_plain_id(const char *id) {
    size_t length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:");
    return length > 0 && length <= REQUEST_ID_MAX_LENGTH && !id[length];
}

static void assign_id(Request *request) {
    Service *service = request->service;
    const char *given = request_header(request, "X-Request-Id");
    if (given && is_plain_id(given))
        g_strlcpy(request->id, given, sizeof request->id);
    else
        (void)snprintf(request->id, sizeof request->id, "%08" PRIx32 "-%08" PRIx64,
                       service->id_prefix, service->next_id++);
}

/* Counts first and looks second, so that a drain cannot miss a request that it did not refuse. */
static bool accept_work(Request *request, GError **error) {
    request->service->accepted++;
    request->accepted = service_is_open(request->service, error);
    if (!request->accepted)
        request->service->accepted--;
    return request->accepted;
}

/* A stranger is not told which paths exist. */
static bool authorise(const Request *request, GError **error) {
    const Tokens *tokens = request->policy->tokens;
    return !tokens || (request->route && request->route->needs_no_token) ||
           tokens_check(tokens, request_header(request, MHD_HTTP_HEADER_AUTHORIZATION), error);
}

static bool admit(Request *request, const char *path, const char *method, uint64_t length,
                  GError **error) {
    /* The decoded path would end at an encoded zero, and pass for a shorter one. */
    const char *zero = strstr(request->target, "%00");
    bool path_has_zero = zero && (!request->query || zero < request->query);
    path = path_has_zero ? request->target : path;
    request->route = route_find(path);
    if (cors_is_preflight(request, method)) {
        request->next_step = cors_answer_preflight;
        return true;
    }
    if (!authorise(request, error) || !route_check(request->route, path, method, error))
        return false;
    return !request->route->takes_image ||
           (accept_work(request, error) && body_expect(&request->body, length, error));
}

static void extend_upload_deadline(const Request *request) {
    int64_t earned = (int64_t)(request->received_bytes / UPLOAD_MIN_BYTES_PER_SECOND);
    connection_set_upload_deadline(
        request->connection, request->began_at + (UPLOAD_GRACE_SECONDS + earned) * G_USEC_PER_SEC);
}

static bool waits_for_continue(const Request *request) {
    const char *expectation = request_header(request, MHD_HTTP_HEADER_EXPECT);
    return expectation && g_ascii_strcasecmp(expectation, "100-continue") == 0;
}

/* A reply queued here, before the body, closes the connection. */
static enum MHD_Result begin(Request *request, const char *path, const char *method) {
    request->begun = true;
    request->began_at = g_get_monotonic_time();
    assign_id(request);

    Framing framing = {0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, note_framing, &framing);
    if (framing.invalid) {
        fail(&request->refusal, ERROR_BAD_REQUEST,
             "the body's length is unclear; send either one Content-Length or Transfer-Encoding: "
             "chunked");
        return reply_problem(request, request->refusal);
    }
    if (!admit(request, path, method, framing.length, &request->refusal) &&
        (waits_for_continue(request) || framing.length > max_discarded_bytes))
        return reply_problem(request, request->refusal);
    extend_upload_deadline(request);
    return MHD_YES;
}

static enum MHD_Result receive(Request *request, const char *data, size_t size) {
    request->received_bytes += size;
    extend_upload_deadline(request);
    if (request->accepted && !request->refusal &&
        body_append(&request->body, data, size, &request->refusal))
        return MHD_YES;
    body_release(&request->body);
    bool worth_waiting = request->received_bytes <= request->body.max_body + max_discarded_bytes;
    return worth_waiting ? MHD_YES : MHD_NO;
}

static enum MHD_Result answer(Request *request) {
    connection_set_upload_deadline(request->connection, 0);
    if (request->refusal)
        return reply_problem(request, request->refusal);
    return request->next_step ? request->next_step(request) : request->route->handle(request);
}

void *request_new(void *closure, const char *target, struct MHD_Connection *connection) {
    Service *service = closure;
    size_t target_bytes = strlen(target) + 1;
    Request *request = g_malloc0(sizeof *request + target_bytes);
    request->service = service;
    request->connection = connection;
    current_policy_follow(&service->policy, &request->policy);
    request->body = (Body){.pool = engine_host_pool(service->engine),
                           .budget = engine_body_budget(service->engine),
                           .credit = &service->upload_credit,
                           .max_body = service->max_body};
    memcpy(request->target, target, target_bytes);
    const char *mark = strchr(request->target, '?');
    request->query = mark ? mark + 1 : NULL;
    return request;
}

enum MHD_Result request_advance(void *closure G_GNUC_UNUSED,
                                struct MHD_Connection *connection G_GNUC_UNUSED, const char *path,
                                const char *method, const char *version G_GNUC_UNUSED,
                                const char *data, size_t *size, void **context) {
    Request *request = *context;
    if (!request)
        return MHD_NO;
    if (!request->begun)
        return begin(request, path, method);
    if (*size == 0)
        return answer(request);
    enum MHD_Result result = receive(request, data, *size);
    *size = 0;
    return result;
}

void request_free(void *closure, struct MHD_Connection *connection G_GNUC_UNUSED, void **context,
                  enum MHD_RequestTerminationCode reason G_GNUC_UNUSED) {
    Service *service = closure;
    Request *request = g_steal_pointer(context);
    if (!request)
        return;
    if (request->begun)
        tally_add(service->tally,
                  &(Exchange){route_index(request->route),
                              request->status ? request->status : STATUS_CLIENT_LEFT,
                              g_get_monotonic_time() - request->began_at, request->received_bytes,
                              request->sent_bytes});
    job_free(request->job);
    site_unref(request->site);
    policy_unref(request->policy);
    body_release(&request->body);
    g_clear_error(&request->refusal);
    if (request->accepted)
        service->accepted--;
    g_free(request);
}
