#include "store/internal.h"
#include "store/remote.h"

#include <errno.h>
#include <unistd.h>

enum {
    DRAIN_POLL_MICROSECONDS = 1000,
    MAX_WRITERS = 32,          /* a file system commits the syncs that wait together */
    DESCRIPTORS_PER_FETCH = 3, /* IPv4 and IPv6 are tried together, beside a kept connection */
};

static Fetch *take_ready(Shift *shift) {
    TEMP_FAILURE_RETRY(sem_wait(&shift->calls));
    pthread_mutex_lock(&shift->lock);
    const GList *link = g_queue_pop_head_link(&shift->ready);
    pthread_mutex_unlock(&shift->lock);
    return link ? link->data : NULL;
}

static void *run_worker(void *shift) {
    for (Fetch *fetch; (fetch = take_ready(shift));)
        fetch_complete(fetch);
    return NULL;
}

void store_hand_to_worker(Store *store, Fetch *fetch) {
    Shift *shift = fetch->upload && fetch->location->scheme == SCHEME_LOCAL ? &store->writers
                                                                            : &store->readers;
    pthread_mutex_lock(&shift->lock);
    g_queue_push_tail_link(&shift->ready, &fetch->link);
    pthread_mutex_unlock(&shift->lock);
    sem_post(&shift->calls);
}

static void init_shift(Shift *shift) {
    *shift = (Shift){.threads = g_ptr_array_new(), .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&shift->calls, 0, 0);
}

static bool start_shift(Shift *shift, const char *name, uint32_t threads, GError **error) {
    for (uint32_t index = 0; index < threads; index++) {
        GThread *worker = g_thread_try_new(name, run_worker, shift, error);
        if (!worker)
            return false;
        g_ptr_array_add(shift->threads, worker);
    }
    return true;
}

static void end_shift(Shift *shift) {
    for (guint index = 0; index < shift->threads->len; index++)
        sem_post(&shift->calls);
    for (guint index = 0; index < shift->threads->len; index++)
        g_thread_join(shift->threads->pdata[index]);
    g_ptr_array_unref(shift->threads);
    sem_destroy(&shift->calls);
    pthread_mutex_destroy(&shift->lock);
}

Store *store_new(const StoreOptions *options, GError **error) {
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){.options = *options,
                     .file_slots.limit = options->max_fetches,
                     .network_slots.limit = options->max_fetches,
                     .put_slots.limit = options->max_puts};
    init_shift(&store->readers);
    init_shift(&store->writers);
    return start_shift(&store->readers, "store", (uint32_t)options->threads, error) &&
                   start_shift(&store->writers, "writer", MIN(options->max_puts, MAX_WRITERS),
                               error) &&
                   remote_open(store, error)
               ? g_steal_pointer(&store)
               : NULL;
}

void store_drain(Store *store) {
    store->draining = true;
    remote_review(store->remote);
    while (store->unanswered > 0)
        g_usleep(DRAIN_POLL_MICROSECONDS);
}

void store_free(Store *store) {
    if (!store)
        return;
    remote_free(store->remote);
    end_shift(&store->readers);
    end_shift(&store->writers);
    g_free(store);
}

uint32_t store_descriptors(const Store *store) {
    return (store->options.max_fetches + store->options.max_puts) * DESCRIPTORS_PER_FETCH;
}

StoreStatus store_status(const Store *store) {
    StoreStatus status = {.running =
                              (uint32_t)(store->file_slots.used + store->network_slots.used)};
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        for (Ending ending = 0; ending < ENDING_COUNT; ending++)
            status.endings[ending] += store->tallies[scheme].endings[ending];
    }
    return status;
}

void store_write_metrics(const Store *store, Metrics *metrics) {
    static const char *const endings[ENDING_COUNT] = {"fetched", "unchanged", "failed"};
    const SchemeTally *tallies = store->tallies;
    metrics_begin(metrics, "fetches_running", "gauge", "Sources being fetched.");
    metrics_value(metrics, NULL, store_status(store).running);
    metrics_begin(metrics, "fetches_total", "counter", "Fetches of sources, by how they ended.");
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        for (Ending ending = 0; ending < ENDING_COUNT; ending++)
            metrics_value(metrics,
                          LABELS("scheme", SCHEME_NAMES[scheme], "outcome", endings[ending]),
                          (double)tallies[scheme].endings[ending]);
    }
    metrics_begin(metrics, "fetch_bytes_total", "counter", "Bytes of sources fetched whole.");
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++)
        metrics_value(metrics, LABELS("scheme", SCHEME_NAMES[scheme]),
                      (double)tallies[scheme].bytes);
    metrics_begin(metrics, "fetch_duration_seconds", "histogram", "The time that fetches took.");
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++)
        metrics_distribution(metrics, LABELS("scheme", SCHEME_NAMES[scheme]), &MICROSECONDS_SCALE,
                             &tallies[scheme].durations);
}
