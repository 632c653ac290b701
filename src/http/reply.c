#include "http/reply.h"

#include "access/origins.h"
#include "base/log.h"
#include "base/problem.h"

#include <string.h>

static const char EXPOSED_HEADERS[] =
    "X-Request-Id, Image-Width, Image-Height, Image-Frames, "
    "Image-Dropped, Server-Timing, Retry-After, WWW-Authenticate, Allow, ETag, Fallback-Image";

static void add_headers(struct MHD_Response *response, const Header *headers) {
    for (const Header *header = headers; header->name; header++) {
        if (header->value)
            MHD_add_response_header(response, header->name, header->value);
    }
}

void reply_add_result_header(Request *request, const char *name, const char *value) {
    if (!request->result_headers)
        request->result_headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(request->result_headers, g_strdup(name));
    g_ptr_array_add(request->result_headers, g_strdup(value));
}

static void add_common_headers(const Request *request, bool has_result,
                               struct MHD_Response *response) {
    char *const *origins = request->config->origins;
    const char *origin = origins ? origins_find(origins, request_header(request, "Origin")) : NULL;
    const char *varies_by = has_result ? request->varies_by : NULL;
    g_autofree char *both = origins && varies_by ? g_strconcat(varies_by, ", Origin", NULL) : NULL;
    const Header common[] = {
        {"X-Request-Id", request->id},
        {MHD_HTTP_HEADER_VARY, both      ? both
                               : origins ? "Origin"
                                         : varies_by},
        {MHD_HTTP_HEADER_CONNECTION, server_is_open(request->server, NULL) ? NULL : "close"},
        {"Access-Control-Allow-Origin", origin},
        {"Access-Control-Expose-Headers", origin ? EXPOSED_HEADERS : NULL},
        {0},
    };
    add_headers(response, common);
    const GPtrArray *added = has_result ? request->result_headers : NULL;
    for (guint index = 0; added && index < added->len; index += 2)
        MHD_add_response_header(response, added->pdata[index], added->pdata[index + 1]);
}

bool reply_with(Request *request, unsigned status, struct MHD_Response *response, size_t size,
                const Header *headers) {
    if (!response)
        return false;
    add_headers(response, headers);
    const bool has_result = status == MHD_HTTP_OK || status == MHD_HTTP_NOT_MODIFIED;
    add_common_headers(request, has_result, response);
    if (has_result && request->result_status)
        status = request->result_status;
    const bool queued = MHD_queue_response(request->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    request->status = status;
    request->sent_bytes = g_str_equal(request->method, MHD_HTTP_METHOD_HEAD) ? 0 : size;
    connection_enter(request->client, PHASE_SENDING, g_get_monotonic_time());
    return queued;
}

bool reply_borrowed(Request *request, unsigned status, const void *data, size_t size,
                    const Header *headers) {
    return reply_with(request, status,
                      MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_PERSISTENT),
                      size, headers);
}

/* Takes `text`, which may come from GLib or jansson, since both use malloc. */
static bool send_text(Request *request, unsigned status, char *text, size_t size,
                      const Header *headers) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(size, text, g_free);
    if (!response)
        g_free(text);
    return reply_with(request, status, response, size, headers);
}

static bool send_json(Request *request, unsigned status, json_t *document, const Header *headers) {
    char *text = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    json_decref(document);
    if (!text)
        return false;
    size_t length = strlen(text);
    text[length] = '\n'; /* in place of the terminator, for the sake of terminals */
    return send_text(request, status, text, length + 1, headers);
}

bool reply_text(Request *request, const char *media_type, char *text) {
    const Header headers[] = {{MHD_HTTP_HEADER_CONTENT_TYPE, media_type}, {0}};
    return send_text(request, MHD_HTTP_OK, text, strlen(text), headers);
}

bool reply_json(Request *request, json_t *document) {
    const Header headers[] = {{MHD_HTTP_HEADER_CONTENT_TYPE, "application/json"}, {0}};
    return send_json(request, MHD_HTTP_OK, document, headers);
}

bool reply_accepted(Request *request, json_t *document, const char *location) {
    const Header headers[] = {{MHD_HTTP_HEADER_CONTENT_TYPE, "application/json"},
                              {MHD_HTTP_HEADER_LOCATION, location},
                              {0}};
    return send_json(request, MHD_HTTP_ACCEPTED, document, headers);
}

/* RFC 6750 gives no error code to a client that sent no token. */
static const char *challenge_for(const GError *error) {
    if (g_error_matches(error, PRISMD_ERROR, ERROR_BAD_TOKEN))
        return "Bearer realm=\"prismd\", error=\"invalid_token\"";
    return g_error_matches(error, PRISMD_ERROR, ERROR_NO_TOKEN) ? "Bearer realm=\"prismd\"" : NULL;
}

typedef struct {
    Header items[6];
} ProblemHeaders;

static ProblemHeaders note_problem(Request *request, unsigned status, const GError *error,
                                   const char *media_type) {
    request->problem_code = problem_for(error)->code;
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_line(LOG_LEVEL_ERROR, "%s: %s", request->id, error->message);
    const bool is_passing =
        status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS;
    return (ProblemHeaders){{
        {MHD_HTTP_HEADER_CONTENT_TYPE, media_type},
        {"X-Content-Type-Options", g_str_has_prefix(media_type, "text/") ? "nosniff" : NULL},
        {MHD_HTTP_HEADER_RETRY_AFTER, is_passing ? "1" : NULL},
        {MHD_HTTP_HEADER_WWW_AUTHENTICATE, challenge_for(error)},
        {MHD_HTTP_HEADER_ALLOW,
         status == MHD_HTTP_METHOD_NOT_ALLOWED ? route_methods(request->route) : NULL},
    }};
}

bool reply_problem(Request *request, const GError *error) {
    const unsigned status = problem_for(error)->status;
    const ProblemHeaders headers = note_problem(request, status, error, "application/problem+json");
    return send_json(request, status, problem_describe(error, request->id), headers.items);
}

bool reply_problem_as_json(Request *request, unsigned status, const GError *error,
                           json_t *document) {
    const ProblemHeaders headers = note_problem(request, status, error, "application/json");
    return send_json(request, status, document, headers.items);
}

bool reply_problem_as_text(Request *request, unsigned status, const GError *error,
                           const char *text) {
    const ProblemHeaders headers =
        note_problem(request, status, error, "text/plain; charset=utf-8");
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *line = g_strconcat(valid, "\n", NULL);
    return send_text(request, status, line, strlen(line), headers.items);
}
