/* What the server knows of a route. It calls the hooks in the order of this struct, on the
 * connection's thread. Each may be NULL, unless it says otherwise. */
#pragma once

#include "config/config.h"
#include "store/store.h"

typedef struct Request Request;

/* Queues a reply, or suspends the connection. Failing with no error closes the connection. */
typedef bool Handler(Request *request, GError **error);

/* HEAD goes with GET, and PUT with POST. */
typedef enum { METHODS_GET, METHODS_POST, METHODS_GET_AND_POST } Methods;

typedef struct {
    const char *path; /* also its label in metrics; one that ends in {id} takes anything there */
    Methods methods;
    bool is_work;    /* a drain waits for it, or refuses it; other routes' bodies are not kept */
    bool needs_room; /* in the engine; without it, the body is not even kept */
    bool needs_no_token;
    bool is_flat; /* it takes only one segment after its prefix */

    /* The route takes every path under this prefix, and `path` is only its name. */
    const char *(*prefix)(const Config *config);
    /* Whether it takes this other path too. */
    bool (*has_alias)(const Config *config, const char *path);
    /* In place of access_check, which it may call. */
    bool (*authorise)(Request *request, GError **error);
    /* Makes the refusals that need only the headers. This, `receive` and `needs_room` apply only
     * to a route that `is_work`. */
    bool (*admit)(Request *request, GError **error);
    /* Takes the body piece by piece, in place of the request's `body`. */
    bool (*receive)(Request *request, const char *data, size_t size, GError **error);
    /* Once the whole body has arrived. NULL only in the last route, which takes unknown paths. */
    Handler *handle;
    /* Replies once an image's job has succeeded, for a route that starts one. `source` is NULL for
     * an upload, and `job` is NULL for a source that passes as it is. */
    bool (*send)(Request *request, const Job *job, const FetchOutcome *source, GError **error);
    /* In place of failing, when the source or its job has failed. It goes on like a handler. */
    bool (*recover)(Request *request, const GError *cause, GError **error);
    /* Replies with the error of any hook above, in place of reply_problem. */
    bool (*refuse)(Request *request, const GError *error);
    /* The target for the access log, without the secrets that only the route can recognise. */
    char *(*censor)(const Request *request);
} Route;

/* The index of the first route that takes the path, or else of the last. `routes` ends with NULL,
 * and `target` is the path as it was sent. */
size_t route_find(const Route *const *routes, const Config *config, const char *path,
                  const char *target);
bool route_check_method(const Route *route, const char *path, const char *method, GError **error);
/* For the Allow header. */
const char *route_methods(const Route *route);
/* GET or HEAD. */
bool method_only_reads(const char *method);
