#include "base/progress.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    _Atomic(const char *) work;
    _Atomic int64_t due;
} Promise;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *promises;

static void withdraw(void *promise) {
    pthread_mutex_lock(&lock);
    promises = g_slist_remove(promises, promise);
    pthread_mutex_unlock(&lock);
    g_free(promise);
}

static Promise *own_promise(void) {
    static GPrivate own = G_PRIVATE_INIT(withdraw);
    Promise *promise = g_private_get(&own);
    if (promise)
        return promise;
    promise = g_new(Promise, 1);
    *promise = (Promise){NULL, INT64_MAX};
    g_private_set(&own, promise);
    pthread_mutex_lock(&lock);
    promises = g_slist_prepend(promises, promise);
    pthread_mutex_unlock(&lock);
    return promise;
}

void progress_promise(const char *work, int64_t by) {
    Promise *promise = own_promise();
    atomic_store_explicit(&promise->work, work, memory_order_relaxed);
    atomic_store_explicit(&promise->due, by, memory_order_release);
}

void progress_rest(void) {
    atomic_store_explicit(&own_promise()->due, INT64_MAX, memory_order_relaxed);
}

const char *progress_find_overdue(int64_t time) {
    const char *work = NULL;
    pthread_mutex_lock(&lock);
    for (const GSList *link = promises; link && !work; link = link->next) {
        const Promise *promise = link->data;
        work = promise->due < time ? promise->work : NULL;
    }
    pthread_mutex_unlock(&lock);
    return work;
}
