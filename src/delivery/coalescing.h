/* Request coalescing. Of identical requests that overlap, the first is the leader, which fetches
 * the source and runs the job. The others follow, and share its outcome. Any thread may call these.
 */
#pragma once

#include "config/config.h"
#include "delivery/etag.h"

/* Makes an image's job, on any thread, once its bytes are in. */
typedef struct {
    Job *(*make)(void *context, Engine *engine, Encoded image, GError **error); /* NULL for none */
    GDestroyNotify free;                                                        /* may be NULL */
    void *context;
} JobFactory;

static inline void job_factory_clear(const JobFactory *factory) {
    if (factory->free)
        factory->free(factory->context);
}

typedef struct {
    Engine *engine;
    Store *store;
    pthread_mutex_t lock;
    GHashTable *leaders; /* the set of those that can still be followed */
    _Atomic uint64_t shared, not_modified;
} Deliveries;

/* One request for a result by reference. It is a zeroed, counted box of GLib's, in which the caller
 * sets the first two groups. */
typedef struct Delivery {
    /* Requests are identical if these are. A leader borrows its configuration from any of them. */
    const Config *config;
    ResultHash hash;
    const char *held_etags; /* the value of If-None-Match, or empty; borrowed until `done` */
    int64_t held_since;
    size_t max_bytes;

    bool is_dated; /* by its source */
    int64_t max_age_seconds;
    Deliveries *deliveries;
    JobFactory factory;
    Fetch *fetch;
    void (*done)(void *context);
    void *context;

    /* Under the lock. */
    struct Delivery *leader; /* may be itself */
    GList link;
    bool has_left;
    GQueue members;   /* a leader's, with itself */
    unsigned waiting; /* those who have not left; at 0 it can no longer be followed */
    Job *job;

    /* With the job, the outcome. Read it in the leader, after `done`. */
    GError *error;
    const FetchOutcome *source;
    bool unchanged; /* the client has the result already, and no job ran */
    char *etag;     /* NULL after a failed fetch, or if an origin's 304 gave no validator */
} Delivery;

void deliveries_init(Deliveries *deliveries, Engine *engine, Store *store);
void deliveries_clear(Deliveries *deliveries);

/* Leads or follows. Calls `done` exactly once, on any thread, possibly this one before returning.
 */
void delivery_join(Delivery *delivery);
/* Its client has gone. When all have, the work is abandoned; `done` is still called. May be called
 * at any time, and again. */
void delivery_leave(void *closure);
/* Not between delivery_join and `done`. */
void delivery_unref(void *delivery);
