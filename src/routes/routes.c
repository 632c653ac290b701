#include "routes/routes.h"

#include "http/access.h"

#include <string.h>

/* Of a path that has no route. Clients cut a source in base64 into segments of 16 bytes. */
enum { MOST_STRAY_SEGMENTS = 2, MOST_STRAY_SEGMENT_BYTES = 15 };

/* A stranger is not told which paths exist. */
static bool refuse_path(Request *request, GError **error) {
    if (!access_check(request, true, error))
        return false;
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Route *const *route = ROUTES; *route != request->route; route++) {
        const char *prefix = (*route)->prefix ? (*route)->prefix(request->config) : NULL;
        g_string_append_printf(known, "%s%s%s", known->len ? ", " : "",
                               prefix ? prefix : (*route)->path, prefix ? "/" : "");
    }
    return fail(error, ERROR_NOT_FOUND, "there is nothing at \"%.200s\"; the routes are %s",
                request->path, known->str);
}

/* It may be one of imgproxy's URLs under a mistyped prefix, with a signature and an encoded source.
 */
static char *censor_path(const Request *request) {
    GString *target = g_string_new(request->target);
    const size_t length = strcspn(target->str, "?");
    size_t kept = 0;
    for (int count = 0; count < MOST_STRAY_SEGMENTS && kept < length; count++) {
        const size_t segment = strcspn(target->str + kept + 1, "/?");
        if (segment > MOST_STRAY_SEGMENT_BYTES || memchr(target->str + kept, ':', segment + 1))
            break;
        kept += 1 + segment;
    }
    /* The query goes too, since it may be that source's. */
    if (kept < length)
        g_string_append(g_string_truncate(target, kept), "/-");
    return g_string_free(target, false);
}

static const Route ROUTE_NONE = {"none", .authorise = refuse_path, .censor = censor_path};

/* The first that matches wins, and imgproxy's prefix may be empty. */
const Route *const ROUTES[] = {
    &ROUTE_PROCESS,
    &ROUTE_BATCH,
    &ROUTE_INFO,
    &ROUTE_SUBMIT,
    &ROUTE_JOB,
    &ROUTE_PIPELINE,
    &ROUTE_OPERATIONS,
    &ROUTE_STATUS,
    &ROUTE_METRICS,
    &ROUTE_HEALTH,
    &ROUTE_READINESS,
    &ROUTE_OPENAPI,
    &ROUTE_PLAYGROUND,
    &ROUTE_IMAGINARY,
    &ROUTE_IMGPROXY,
    &ROUTE_NONE,
    NULL,
};
