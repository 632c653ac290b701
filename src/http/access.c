#include "http/access.h"

#include "access/hosts.h"
#include "access/origins.h"
#include "http/reply.h"
#include "signing/signed_url.h"

#include <string.h>

static bool check_host(const Request *request, GError **error) {
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    /* No browser reaches a unix socket, and its clients make a name up. */
    return !host || hosts_allow(request->config->hosts, host) || !request_peer(request) ||
           fail(error, ERROR_HOST_NOT_ALLOWED,
                "this server is not known as \"%.200s\"; add that name to allow-host, or set "
                "token-file",
                host);
}

static bool check_origin(const Request *request, const char *origin, GError **error) {
    return origins_find(request->config->origins, origin) ||
           fail(error, ERROR_ORIGIN_NOT_ALLOWED,
                "pages from \"%.200s\" may not call this server; add that to allow-origin", origin);
}

/* A proxy may have changed the scheme, or Host too. No page can forge the browser's own word. */
static bool is_own_origin(const Request *request, const char *origin) {
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST), *mark = strstr(origin, "://");
    return g_strcmp0(request_header(request, "Sec-Fetch-Site"), "same-origin") == 0 ||
           (host && mark && g_ascii_strcasecmp(mark + strlen("://"), host) == 0);
}

bool access_check(Request *request, bool needs_token, GError **error) {
    const Tokens *tokens = request->config->tokens;
    request->needs_token = tokens && needs_token;
    if (tokens)
        return !needs_token ||
               tokens_check(tokens, request_header(request, MHD_HTTP_HEADER_AUTHORIZATION), error);
    /* A browser sends a form or plain text with no preflight, and only hides the reply. */
    const char *origin = request_header(request, "Origin");
    return check_host(request, error) &&
           (!origin || is_own_origin(request, origin) || check_origin(request, origin, error));
}

/* A body gets a 400, since a cache may keep a 403 for the URL. */
static bool check_only_reads(const Request *request, GError **error) {
    if (!method_only_reads(request->method))
        return fail(error, ERROR_FORBIDDEN_URL,
                    "a signed URL is only for GET and HEAD; for other methods, use a token");
    return (request->declared_bytes == 0 &&
            !request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING)) ||
           fail(error, ERROR_BAD_REQUEST, "a signed URL takes no body; put it all in the query");
}

bool access_check_signed(Request *request, GError **error) {
    if (!signed_url_is_meant(request->query))
        return access_check(request, true, error);
    SignedUrl url;
    if (!check_only_reads(request, error) ||
        !signed_url_open(&request->config->signer, request->target,
                         g_get_real_time() / G_USEC_PER_SEC, &url, error))
        return false;
    request->query = request->signed_query = url.query;
    request->expires_at = url.expires_at;
    return true;
}

bool access_is_preflight(const Request *request, const char *method) {
    return g_str_equal(method, "OPTIONS") && request_header(request, "Origin") &&
           request_header(request, "Access-Control-Request-Method");
}

/* Any path and method pass, so that the page can read why its real request is refused. A refusal
 * here is the server's, and not in the route's form. */
bool access_answer_preflight(Request *request, GError **error G_GNUC_UNUSED) {
    g_autoptr(GError) refusal = NULL;
    if (!check_origin(request, request_header(request, "Origin"), &refusal))
        return reply_problem(request, refusal);
    const Header headers[] = {
        {"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT"},
        /* The star does not cover Authorization. */
        {"Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id, *"},
        {"Access-Control-Max-Age", "7200"},
        {0},
    };
    return reply_borrowed(request, MHD_HTTP_NO_CONTENT, "", 0, headers);
}
