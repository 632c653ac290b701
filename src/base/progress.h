/* Tells a thread that is stuck from one that is idle or slow. A thread that starts a piece of work
 * says by when it will be back, and the watchdog looks for broken promises. */
#pragma once

#include <stdint.h>

/* `work` is a lasting string such as "a lane". `by` is in g_get_monotonic_time's terms. */
void progress_promise(const char *work, int64_t by);
/* The thread is about to wait for more work, which may take any time. */
void progress_rest(void);

/* Names work that was promised for before `time`; NULL if there is none. */
const char *progress_find_overdue(int64_t time);
