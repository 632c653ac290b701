/* One thread of the load generator, which keeps a request in flight on each of its connections,
 * or in an open loop sends each when it is due, on a connection that is free.
 * Times are microseconds of g_get_monotonic_time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

typedef struct {
    size_t offset, size;
} Span;

typedef struct {
    uint16_t port;
    bool plain_io;
    int file;
    const char *bytes;  /* the file's contents */
    GArray *requests;   /* of Span */
    int64_t start, end; /* of the measured time */
    int64_t sample_interval;
    double interval; /* between a thread's requests in an open loop; 0 in a closed one */
} Script;

typedef struct {
    unsigned request;
    GString *reply;
} Sample;

typedef struct {
    const Script *script;
    GThread *thread;
    int epoll;
    int connections;
    unsigned next_request;
    int64_t next_sample;
    double next_due;
    GPtrArray *idle; /* connections of an open loop that have no request */

    /* The results, to be read once `thread` is joined. */
    GArray *latencies; /* of int64_t: each 200 that ended in the measured time */
    GArray *answered;  /* of unsigned: the request of each of those */
    GArray *shed;      /* as `latencies`, for each 503 with Retry-After, in an open loop */
    unsigned offered;  /* requests begun in the measured time */
    GArray *samples;   /* of Sample */
    unsigned refused;  /* other statuses, warm-up included */
    unsigned broken;   /* connections lost, warm-up included */
} Client;

void client_start(Client *client, const Script *script, int connections, unsigned first_request);
void client_clear(Client *client);

/* The size of the HTTP message that starts at `bytes`, or 0 if its head is not all there. */
size_t message_size(const char *bytes, size_t size);
