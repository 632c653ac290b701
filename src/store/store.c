#include "store/internal.h"
#include "store/remote.h"

enum {
    DRAIN_POLL_MICROSECONDS = 1000,
    DESCRIPTORS_PER_FETCH = 3, /* IPv4 and IPv6 are tried together, beside a kept connection */
};

static Fetch *take_ready(Store *store) {
    pthread_mutex_lock(&store->lock);
    while (g_queue_is_empty(&store->ready) && !store->closed)
        pthread_cond_wait(&store->filled, &store->lock);
    const GList *link = g_queue_pop_head_link(&store->ready);
    pthread_mutex_unlock(&store->lock);
    return link ? link->data : NULL;
}

static void *run_worker(void *store) {
    for (Fetch *fetch; (fetch = take_ready(store));)
        fetch_complete(fetch);
    return NULL;
}

void store_hand_to_worker(Store *store, Fetch *fetch) {
    pthread_mutex_lock(&store->lock);
    g_queue_push_tail_link(&store->ready, &fetch->link);
    pthread_mutex_unlock(&store->lock);
    pthread_cond_signal(&store->filled);
}

Store *store_new(const StoreOptions *options, GError **error) {
    g_autoptr(Store) store = g_new(Store, 1);
    *store = (Store){.options = *options,
                     .workers = g_ptr_array_new(),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .filled = PTHREAD_COND_INITIALIZER,
                     .file_slots.limit = options->max_fetches,
                     .network_slots.limit = options->max_fetches};
    for (int32_t index = 0; index < options->threads; index++) {
        GThread *worker = g_thread_try_new("store", run_worker, store, error);
        if (!worker)
            return NULL;
        g_ptr_array_add(store->workers, worker);
    }
    return remote_open(store, error) ? g_steal_pointer(&store) : NULL;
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
    pthread_mutex_lock(&store->lock);
    store->closed = true;
    pthread_mutex_unlock(&store->lock);
    pthread_cond_broadcast(&store->filled);
    for (guint index = 0; index < store->workers->len; index++)
        g_thread_join(store->workers->pdata[index]);
    g_ptr_array_unref(store->workers);
    pthread_cond_destroy(&store->filled);
    pthread_mutex_destroy(&store->lock);
    g_free(store);
}

uint32_t store_descriptors(const Store *store) {
    return store->options.max_fetches * DESCRIPTORS_PER_FETCH;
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
