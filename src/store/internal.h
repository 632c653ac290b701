/* What the parts of the store share. A fetch is with one thread at a time. That of a file goes
 * straight to a worker, and any other by way of the network's thread. */
#pragma once

#include "base/body.h"
#include "store/store.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct Remote Remote;

typedef struct {
    _Atomic uint64_t endings[ENDING_COUNT];
    _Atomic uint64_t bytes;
    Distribution durations;
} SchemeTally;

/* Threads, and the fetches that wait for one. */
typedef struct {
    GPtrArray *threads;
    pthread_mutex_t lock; /* for the queue */
    GQueue ready;
    /* One for each fetch, and at the end one for each thread. Signalling a condition instead can
     * hold up an HTTP thread until the workers that it woke before have been scheduled. */
    sem_t calls;
} Shift;

struct Store {
    StoreOptions options;
    Remote *remote;
    Shift readers, writers; /* apart, since a writer waits for the disk to sync */

    Budget file_slots, network_slots, put_slots;
    Budget no_credit; /* so that an origin earns its memory, whatever length it announces */
    atomic_bool draining;
    atomic_uint unanswered;
    SchemeTally tallies[SCHEME_COUNT];
};

struct Fetch {
    GList link; /* in at most one queue at a time; `data` is the fetch */
    Store *store;
    StoreRules *rules;
    Location *location;
    Validators known;
    Body body;      /* whose max_body is the fetch's limit */
    GBytes *upload; /* NULL unless it is a put, as are the next two */
    const char *upload_type;
    FileId spared;
    int64_t began_at, deadline;
    atomic_bool abandoned;
    void (*done)(void *context);
    void *context;
    FetchOutcome outcome;
};

/* Has a worker call fetch_complete. */
void store_hand_to_worker(Store *store, Fetch *fetch);
/* Reads or writes the file if it is one, and calls back. */
void fetch_complete(Fetch *fetch);

/* These set the outcome's error, and return false. */
bool fetch_fail_too_large(Fetch *fetch);
bool fetch_fail_too_slow(Fetch *fetch);
/* Likewise, if the fetch is abandoned or the store drains. */
bool fetch_check_wanted(Fetch *fetch);

/* Whether the validators hold for the outcome's identity. */
bool fetch_is_known(const Fetch *fetch);
