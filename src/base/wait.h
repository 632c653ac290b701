/* Waits with a time limit. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

static inline struct timespec time_after(int64_t microseconds) {
    const int64_t time = g_get_monotonic_time() + microseconds;
    return (struct timespec){time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * 1000};
}

/* False once the time has come. */
static inline bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
                              const struct timespec *time) {
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, time) == 0;
}
