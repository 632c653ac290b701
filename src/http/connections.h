/* The open connections, kept so that dead uploads can be found. In epoll mode libmicrohttpd misses
 * a close that arrives together with data, and its timeout never fires for a sender who trickles.
 * The lock is taken for each connection, never for each request. */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock; /* ThreadSanitizer cannot see a GMutex */
    GQueue open;
} Connections;

/* For MHD_OPTION_NOTIFY_CONNECTION, with the Connections as its closure. */
void connections_track(void *closure, struct MHD_Connection *connection, void **context,
                       enum MHD_ConnectionNotificationCode event);
unsigned connections_count(Connections *connections);

/* `deadline` is in g_get_monotonic_time's terms; 0 means that no upload is under way. */
void connection_set_upload_deadline(struct MHD_Connection *connection, int64_t deadline);

/* Ends uploads whose sender has gone, or whose deadline is before `now`. */
void connections_sweep(Connections *connections, int64_t now);
