/* One request, from its first line until its reply has been sent. Only its connection's thread
 * touches it. */
#pragma once

#include "base/body.h"
#include "http/server.h"

#include <microhttpd.h>

enum { REQUEST_ID_MAX_LENGTH = 64 };

struct Request {
    Server *server;
    struct MHD_Connection *connection;
    Connection *client;
    const Config *config; /* the connection's; NULL until the headers have arrived */
    const Route *route;
    size_t route_index;
    char method[sizeof "OPTIONS"]; /* cut short if it is longer */
    char id[REQUEST_ID_MAX_LENGTH + 1];
    const char *path;   /* decoded */
    const char *query;  /* after "?" in the target, still encoded; NULL if there is no "?" */
    Handler *next_step; /* in place of the route's handler */
    GError *refusal;    /* the answer, held back while the rest of the body is discarded */
    char *signed_query; /* of a signed URL, without its own keys; `query` then points to this */
    int64_t expires_at; /* the URL, in Unix seconds; 0 for never */
    bool needs_token;
    bool accepted;
    bool refused_early; /* before the body, which may be on its way all the same */
    int64_t began_at, microseconds;
    uint64_t declared_bytes; /* 0 for a chunked body */
    uint64_t received_bytes, discarded_bytes, sent_bytes;
    Body body;

    /* The route's own, such as its job. It is kept until the reply is sent, so that the reply stays
     * charged to the budget. */
    void *state;
    GDestroyNotify free_state;

    /* These three are only for a 200 or a 304. */
    unsigned result_status;    /* is sent in its place, unless it is 0 */
    const char *varies_by;     /* the headers that the result depends on; NULL for none */
    GPtrArray *result_headers; /* names and values in turn; NULL for none */

    unsigned status;            /* 0 until a reply is queued */
    const char *problem_code;   /* of the reply, if it is an error */
    const StageTiming *timings; /* of the reply, if it is an image */
    char target[];
};

/* NULL if there is no such header. */
const char *request_header(const Request *request, const char *name);
/* NULL on a unix socket. */
const struct sockaddr *request_peer(const Request *request);
/* Sets `declared_bytes`. Refuses headers that could be read in two ways. */
bool request_read_length(Request *request, GError **error);
bool request_check_encoding(const Request *request, GError **error);

/* Takes the state. Returns whether there is one, so that its making and keeping are one step. */
bool request_keep(Request *request, void *state, GDestroyNotify free_state);
/* Call this before starting the work, which may end at once. If the client leaves meanwhile,
 * `abandon`, unless it is NULL, is called on the state as connection_await says. */
void request_suspend(Request *request, Handler *next_step, void (*abandon)(void *state));
/* The work's callback, on any thread. The connection's thread then runs the next step. */
void request_resume(void *request);
