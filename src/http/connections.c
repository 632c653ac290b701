#include "http/connections.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    GList link;
    int descriptor; /* libmicrohttpd closes it only after telling us */
    _Atomic int64_t upload_deadline;
} Connection;

void connections_track(void *closure, struct MHD_Connection *connection, void **context,
                       enum MHD_ConnectionNotificationCode event) {
    Connections *connections = closure;
    pthread_mutex_lock(&connections->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        Connection *tracked = g_new0(Connection, 1);
        tracked->link.data = tracked;
        tracked->descriptor =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        g_queue_push_tail_link(&connections->open, &tracked->link);
        *context = tracked;
    } else {
        Connection *tracked = g_steal_pointer(context);
        g_queue_unlink(&connections->open, &tracked->link);
        g_free(tracked);
    }
    pthread_mutex_unlock(&connections->lock);
}

unsigned connections_count(Connections *connections) {
    pthread_mutex_lock(&connections->lock);
    unsigned count = connections->open.length;
    pthread_mutex_unlock(&connections->lock);
    return count;
}

void connection_set_upload_deadline(struct MHD_Connection *connection, int64_t deadline) {
    Connection *tracked =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    atomic_store_explicit(&tracked->upload_deadline, deadline, memory_order_relaxed);
}

static bool sender_has_closed(int descriptor) {
    struct pollfd watch = {.fd = descriptor, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

void connections_sweep(Connections *connections, int64_t now) {
    pthread_mutex_lock(&connections->lock);
    for (GList *link = connections->open.head; link; link = link->next) {
        Connection *tracked = link->data;
        int64_t deadline = tracked->upload_deadline;
        if (deadline == 0)
            continue;
        /* Either shutdown wakes the connection's own thread. After SHUT_RD it still reads what has
         * arrived, so a client that sent everything and then half-closed gets its reply. */
        if (deadline < now)
            shutdown(tracked->descriptor, SHUT_RDWR);
        else if (sender_has_closed(tracked->descriptor))
            shutdown(tracked->descriptor, SHUT_RD);
    }
    pthread_mutex_unlock(&connections->lock);
}
