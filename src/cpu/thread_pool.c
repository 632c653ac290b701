#include "cpu/thread_pool.h"

#include "base/log.h"

#include <pthread.h>

/* The cycles of work taken at a time: enough to dwarf the lock, and to pay for waking a helper. */
enum { SHARE_WORK = 250 * 1000 };

typedef struct {
    GList link; /* in the pool's list while units are unclaimed */
    const Launch *launch;
    bool low_priority;
    uint32_t share_units;
    int32_t next_slice;
    uint32_t next_unit; /* within that slice */
    int32_t helpers;    /* at work on it now */
    pthread_cond_t helpers_left;
} OpenLaunch;

struct ThreadPool {
    SliceRunner *runner;
    Instructions instructions;
    pthread_t *threads;
    int32_t thread_count;

    pthread_mutex_t lock; /* guards what follows, and the launches */
    pthread_cond_t wanted;
    GQueue launches;
    bool stopping;
};

/* Left uninitialised, so that pages which no step uses take no memory. */
Buffers *buffers_new(Instructions instructions) {
    Buffers *buffers = g_aligned_alloc(1, sizeof(Buffers), _Alignof(Buffers));
    buffers->instructions = instructions;
    return buffers;
}

void buffers_free(Buffers *buffers) {
    g_aligned_free(buffers);
}

static bool has_units(const OpenLaunch *open) {
    return open->next_slice < open->launch->slice_count;
}

/* Claims the launch's next units, and lets go of the lock while it runs them. */
static void run_share(ThreadPool *pool, OpenLaunch *open, Buffers *buffers) {
    const Slice *slice = &open->launch->slices[open->next_slice];
    Slice share = *slice;
    share.first_unit += open->next_unit;
    share.unit_count = MIN(open->share_units, slice->unit_count - open->next_unit);
    open->next_unit += share.unit_count;
    if (open->next_unit == slice->unit_count) {
        open->next_unit = 0;
        open->next_slice++;
    }
    if (!has_units(open))
        g_queue_unlink(&pool->launches, &open->link);

    pthread_mutex_unlock(&pool->lock);
    pool->runner(&share, buffers);
    pthread_mutex_lock(&pool->lock);
}

/* The oldest launch of the highest priority, or NULL. */
static OpenLaunch *most_urgent(const ThreadPool *pool) {
    for (GList *link = pool->launches.head; link; link = link->next) {
        OpenLaunch *open = link->data;
        if (!open->low_priority)
            return open;
    }
    return pool->launches.head ? pool->launches.head->data : NULL;
}

static void *help(void *argument) {
    ThreadPool *pool = argument;
    pthread_setname_np(pthread_self(), "prismd-filter");
    Buffers *buffers = buffers_new(pool->instructions);
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        OpenLaunch *open = most_urgent(pool);
        if (!open) {
            pthread_cond_wait(&pool->wanted, &pool->lock);
            continue;
        }
        open->helpers++;
        run_share(pool, open, buffers);
        if (--open->helpers == 0)
            pthread_cond_signal(&open->helpers_left);
    }
    pthread_mutex_unlock(&pool->lock);
    buffers_free(buffers);
    return NULL;
}

ThreadPool *thread_pool_new(int32_t helpers, Instructions instructions, SliceRunner *runner) {
    ThreadPool *pool = g_new(ThreadPool, 1);
    *pool = (ThreadPool){.runner = runner, .instructions = instructions};
    pool->threads = g_new(pthread_t, (size_t)helpers);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wanted, NULL);
    for (; pool->thread_count < helpers; pool->thread_count++) {
        int failure = pthread_create(&pool->threads[pool->thread_count], NULL, help, pool);
        if (failure) {
            log_line(LOG_LEVEL_WARNING,
                     "started only %d of %d filter threads (%s); raise the limit on tasks",
                     pool->thread_count, helpers, g_strerror(failure));
            break;
        }
    }
    return pool;
}

void thread_pool_free(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
    for (int32_t index = 0; index < pool->thread_count; index++)
        pthread_join(pool->threads[index], NULL);
    pthread_cond_destroy(&pool->wanted);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->threads);
    g_free(pool);
}

static void run_shared(ThreadPool *pool, OpenLaunch *open, int32_t helpers, Buffers *buffers) {
    open->link.data = open;
    pthread_cond_init(&open->helpers_left, NULL);
    pthread_mutex_lock(&pool->lock);
    g_queue_push_tail_link(&pool->launches, &open->link);
    for (int32_t woken = 0; woken < helpers; woken++)
        pthread_cond_signal(&pool->wanted);
    while (has_units(open))
        run_share(pool, open, buffers);
    while (open->helpers > 0)
        pthread_cond_wait(&open->helpers_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&open->helpers_left);
}

void thread_pool_run(ThreadPool *pool, const Launch *launch, bool low_priority, Buffers *buffers) {
    const double units = launch_unit_count(launch);
    double shares = MIN(launch->work / SHARE_WORK, units);
    int32_t helpers = (int32_t)MIN(shares - 1, pool->thread_count);
    if (helpers > 0) {
        OpenLaunch open = {.launch = launch,
                           .low_priority = low_priority,
                           .share_units = (uint32_t)(units / shares)};
        run_shared(pool, &open, helpers, buffers);
        return;
    }
    for (int32_t index = 0; index < launch->slice_count; index++)
        pool->runner(&launch->slices[index], buffers);
}
