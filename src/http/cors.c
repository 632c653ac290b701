#include "http/cors.h"

#include "http/origins.h"
#include "http/reply.h"

static const char *find_allowance(const Request *request) {
    return origins_find(request->policy->origins, request_header(request, "Origin"));
}

bool cors_is_preflight(const Request *request, const char *method) {
    return g_str_equal(method, "OPTIONS") && request_header(request, "Origin") &&
           request_header(request, "Access-Control-Request-Method");
}

/* Any path and method pass, so that the page can read why its real request is refused. */
enum MHD_Result cors_answer_preflight(Request *request) {
    if (!find_allowance(request)) {
        fail(&request->refusal, ERROR_ORIGIN_NOT_ALLOWED,
             "pages from \"%.200s\" may not call this server; add that to allow-origin",
             request_header(request, "Origin"));
        return reply_problem(request, request->refusal);
    }
    const Header headers[] = {
        {"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT"},
        /* The star does not cover Authorization. */
        {"Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id, *"},
        {"Access-Control-Max-Age", "7200"},
        {0},
    };
    return reply_empty(request, headers);
}

void cors_add_headers(const Request *request, struct MHD_Response *response) {
    const char *allowance = request->policy->origins ? find_allowance(request) : NULL;
    if (!allowance)
        return;
    MHD_add_response_header(response, "Access-Control-Allow-Origin", allowance);
    MHD_add_response_header(response, "Access-Control-Expose-Headers",
                            "X-Request-Id, Image-Width, Image-Height, Server-Timing, Retry-After, "
                            "WWW-Authenticate, Allow, ETag");
}
