/* With epoll and curl_multi_socket_action, fetches that stand still cost nothing. */
#include "store/download.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { EVENTS_PER_TURN = 64 };

struct Remote {
    GThread *thread;
    int poller, wakeup;
    atomic_bool has_unwanted, closing;
    GAsyncQueue *arrivals; /* of Fetch */

    /* The thread's own. */
    CURLM *multi;
    GQueue downloads;
    GQueue paused;    /* some of those, the soonest first */
    int64_t timer_at; /* INT64_MAX for never */
};

bool store_has_network(void) {
    return true;
}

const char *remote_system_ca_file(void) {
    return curl_version_info(CURLVERSION_NOW)->cainfo;
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t socket, int wanted, void *closure,
                        void *socket_closure G_GNUC_UNUSED) {
    const Remote *remote = closure;
    struct epoll_event event = {.events = (wanted & CURL_POLL_IN ? EPOLLIN : 0) |
                                          (wanted & CURL_POLL_OUT ? EPOLLOUT : 0),
                                .data.fd = socket};
    if (wanted == CURL_POLL_REMOVE)
        epoll_ctl(remote->poller, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(remote->poller, EPOLL_CTL_MOD, socket, &event) != 0)
        epoll_ctl(remote->poller, EPOLL_CTL_ADD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi G_GNUC_UNUSED, long milliseconds, void *closure) {
    Remote *remote = closure;
    remote->timer_at = milliseconds < 0
                           ? INT64_MAX
                           : g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    return 0;
}

static void finish(Remote *remote, Download *download) {
    Fetch *fetch = download->fetch;
    g_queue_unlink(&remote->downloads, &download->link);
    download_free(download);
    fetch_hand_to_pool(fetch);
}

static void send_request(Remote *remote, Download *download) {
    if (!download_prepare(download)) {
        finish(remote, download);
        return;
    }
    const CURLMcode code = curl_multi_add_handle(remote->multi, download->easy);
    if (code != CURLM_OK) {
        fail(&download->fetch->outcome.error, ERROR_OVERLOADED, "cannot start a fetch: %s",
             curl_multi_strerror(code));
        finish(remote, download);
    }
}

static int by_time_to_resume(const void *one, const void *other, void *closure G_GNUC_UNUSED) {
    const Download *first = one, *second = other;
    return (first->resume_at > second->resume_at) - (first->resume_at < second->resume_at);
}

static int64_t next_resumption(const Remote *remote) {
    return remote->paused.head ? ((Download *)remote->paused.head->data)->resume_at : INT64_MAX;
}

static void take_arrivals(Remote *remote) {
    for (int count = g_async_queue_length(remote->arrivals); count > 0; count--) {
        Download *download = download_new(g_async_queue_pop(remote->arrivals));
        g_queue_push_tail_link(&remote->downloads, &download->link);
        send_request(remote, download);
    }
}

static void drop_unwanted(Remote *remote) {
    for (GList *link = remote->downloads.head, *next; link; link = next) {
        next = link->next;
        Download *download = link->data;
        if (download->fetch->outcome.error || !fetch_check_wanted(download->fetch)) {
            if (!g_queue_remove(&remote->paused, download))
                curl_multi_remove_handle(remote->multi, download->easy);
            finish(remote, download);
        }
    }
}

static void collect_replies(Remote *remote) {
    for (const CURLMsg *message; (message = curl_multi_info_read(remote->multi, &(int){0}));) {
        const CURLcode result = message->data.result;
        char *closure = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &closure);
        Download *download = (Download *)closure;
        curl_multi_remove_handle(remote->multi, download->easy);
        const DownloadState state = download_conclude(download, result);
        if (state == DOWNLOAD_CONTINUES)
            send_request(remote, download);
        else if (state == DOWNLOAD_PAUSES)
            g_queue_insert_sorted(&remote->paused, download, by_time_to_resume, NULL);
        else
            finish(remote, download);
    }
}

static int milliseconds_to_wait(const Remote *remote) {
    const int64_t until = MIN(remote->timer_at, next_resumption(remote));
    if (until == INT64_MAX)
        return -1;
    const int64_t left = until - g_get_monotonic_time();
    return (int)((MAX(left, 0) + 999) / 1000);
}

static void take_event(Remote *remote, struct epoll_event event) {
    if (event.data.fd == remote->wakeup) {
        eventfd_read(remote->wakeup, &(eventfd_t){0});
        take_arrivals(remote);
        return;
    }
    const int happened = (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                         (event.events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(remote->multi, event.data.fd, happened, &(int){0});
}

static void *run(void *closure) {
    Remote *remote = closure;
    while (!remote->closing) {
        struct epoll_event events[EVENTS_PER_TURN];
        const int count =
            epoll_wait(remote->poller, events, EVENTS_PER_TURN, milliseconds_to_wait(remote));
        for (int index = 0; index < count; index++)
            take_event(remote, events[index]);
        while (g_get_monotonic_time() >= next_resumption(remote))
            send_request(remote, g_queue_pop_head(&remote->paused));
        if (g_get_monotonic_time() >= remote->timer_at) {
            remote->timer_at = INT64_MAX;
            curl_multi_socket_action(remote->multi, CURL_SOCKET_TIMEOUT, 0, &(int){0});
        }
        collect_replies(remote);
        if (atomic_exchange(&remote->has_unwanted, false))
            drop_unwanted(remote);
    }
    return NULL;
}

bool remote_open(Store *store, GError **error) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    Remote *remote = store->remote = g_new(Remote, 1);
    *remote = (Remote){.poller = epoll_create1(EPOLL_CLOEXEC),
                       .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                       .arrivals = g_async_queue_new(),
                       .multi = curl_multi_init(),
                       .timer_at = INT64_MAX};
    struct epoll_event event = {.events = EPOLLIN, .data.fd = remote->wakeup};
    if (!remote->multi || epoll_ctl(remote->poller, EPOLL_CTL_ADD, remote->wakeup, &event) != 0)
        return fail(error, ERROR_OVERLOADED, "cannot start fetching: %s", g_strerror(errno));
    curl_multi_setopt(remote->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(remote->multi, CURLMOPT_SOCKETDATA, remote);
    curl_multi_setopt(remote->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(remote->multi, CURLMOPT_TIMERDATA, remote);
    curl_multi_setopt(remote->multi, CURLMOPT_MAXCONNECTS, (long)store->options.max_fetches);
    remote->thread = g_thread_try_new("fetcher", run, remote, error);
    return remote->thread != NULL;
}

void remote_free(Remote *remote) {
    if (!remote)
        return;
    remote->closing = true;
    eventfd_write(remote->wakeup, 1);
    if (remote->thread)
        g_thread_join(remote->thread);
    curl_multi_cleanup(remote->multi);
    close(remote->wakeup);
    close(remote->poller);
    g_async_queue_unref(remote->arrivals);
    g_free(remote);
}

void remote_add(Remote *remote, Fetch *fetch) {
    g_async_queue_push(remote->arrivals, fetch);
    eventfd_write(remote->wakeup, 1);
}

void remote_cancel_unwanted(Remote *remote) {
    remote->has_unwanted = true;
    eventfd_write(remote->wakeup, 1);
}
