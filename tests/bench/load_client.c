#include "load_client.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

enum { HEAD_BYTES = 2048, CHUNK_BYTES = 1 << 20, EVENTS = 64, POLL_MS = 20 };

/* A request that is this late is left out, so that a stall is not followed by a burst. */
enum { MAX_LAG_MICROSECONDS = 100000 };

typedef struct {
    int socket; /* -1 while closed */
    bool busy;
    unsigned request;
    int64_t started;
    size_t sent, received;
    size_t reply_size; /* 0 until the head is in */
    bool is_chunked;
    uint64_t tail; /* the last bytes of a chunked reply so far */
    GString *kept; /* the reply so far, if it is to be saved */
    char head[HEAD_BYTES];
} Connection;

typedef enum { WAITING, FINISHED, BROKEN } Progress;

size_t message_size(const char *bytes, size_t size) {
    static const char field[] = "\r\nContent-Length:";
    const char *end = g_strstr_len(bytes, (gssize)size, "\r\n\r\n");
    if (!end)
        return 0;
    const char *length = g_strstr_len(bytes, end - bytes, field);
    size_t head_size = (size_t)(end - bytes) + strlen("\r\n\r\n");
    return head_size + (length ? g_ascii_strtoull(length + strlen(field), NULL, 10) : 0);
}

static bool succeeded(const Connection *connection) {
    return memcmp(connection->head, "HTTP/1.1 200", strlen("HTTP/1.1 200")) == 0;
}

static bool was_shed(const Client *client, const Connection *connection) {
    return client->script->interval > 0 &&
           memcmp(connection->head, "HTTP/1.1 503", strlen("HTTP/1.1 503")) == 0 &&
           g_strstr_len(connection->head, (gssize)MIN(connection->received, HEAD_BYTES),
                        "\r\nRetry-After: ");
}

static bool is_measured(const Script *script, int64_t time) {
    return time >= script->start && time < script->end;
}

/* Leaves the cause in errno, or 0 for the end of the stream. */
static Progress stalled(ssize_t count) {
    if (count == 0)
        errno = 0;
    return errno == EAGAIN ? WAITING : BROKEN;
}

static void count_loss(Client *client, const Connection *connection) {
    if (client->broken++ == 0)
        g_printerr("load: a connection was lost (%s) after %zu bytes up and %zu down\n",
                   errno ? g_strerror(errno) : "closed", connection->sent, connection->received);
}

static Progress send_request(const Script *script, Connection *connection) {
    Span request = g_array_index(script->requests, Span, connection->request);
    while (connection->sent < request.size) {
        off_t offset = (off_t)(request.offset + connection->sent);
        size_t rest = request.size - connection->sent;
        ssize_t count = script->plain_io
                            ? write(connection->socket, script->bytes + offset, rest)
                            : sendfile(connection->socket, script->file, &offset, rest);
        if (count <= 0)
            return stalled(count);
        connection->sent += (size_t)count;
    }
    return FINISHED;
}

static void note_tail(Connection *connection, const char *bytes, size_t size) {
    for (size_t i = size - MIN(size, sizeof connection->tail); i < size; i++)
        connection->tail = connection->tail << 8 | (uint8_t)bytes[i];
}

/* Only tars come in chunks, so the end is a zero, and then "\r\n0\r\n\r\n". */
static bool is_whole(const Connection *connection) {
    return connection->is_chunked ? connection->tail == UINT64_C(0x000d0a300d0a0d0a)
                                  : connection->received >= connection->reply_size;
}

/* Chosen as replies arrive, so that requests slower than the measured time are sampled too. */
static bool take_sample(Client *client) {
    if (g_get_monotonic_time() < client->next_sample)
        return false;
    client->next_sample += client->script->sample_interval;
    return true;
}

static Progress receive_head(Client *client, Connection *connection) {
    while (connection->reply_size == 0) {
        ssize_t count = read(connection->socket, connection->head + connection->received,
                             HEAD_BYTES - connection->received);
        if (count <= 0)
            return stalled(count);
        connection->received += (size_t)count;
        connection->reply_size = message_size(connection->head, connection->received);
    }
    connection->is_chunked =
        g_strstr_len(connection->head, (gssize)MIN(connection->reply_size, connection->received),
                     "\r\nTransfer-Encoding: chunked");
    note_tail(connection, connection->head, connection->received);
    if (take_sample(client) ||
        (client->refused == 0 && !succeeded(connection) && !was_shed(client, connection)))
        connection->kept = g_string_new_len(connection->head, (gssize)connection->received);
    return FINISHED;
}

static Progress receive_reply(Client *client, Connection *connection) {
    static _Thread_local char chunk[CHUNK_BYTES];
    Progress head = connection->reply_size ? FINISHED : receive_head(client, connection);
    if (head != FINISHED)
        return head;
    int flags =
        connection->kept || connection->is_chunked || client->script->plain_io ? 0 : MSG_TRUNC;
    while (!is_whole(connection)) {
        ssize_t count = recv(connection->socket, chunk, sizeof chunk, flags);
        if (count <= 0)
            return stalled(count);
        connection->received += (size_t)count;
        if (connection->is_chunked)
            note_tail(connection, chunk, (size_t)count);
        if (connection->kept)
            g_string_append_len(connection->kept, chunk, count);
    }
    return FINISHED;
}

static void begin_request(Client *client, Connection *connection) {
    connection->request = client->next_request++ % client->script->requests->len;
    connection->sent = connection->received = connection->reply_size = 0;
    connection->started = g_get_monotonic_time();
    connection->busy = true;
    client->offered += is_measured(client->script, connection->started);
}

static void record_reply(Client *client, Connection *connection) {
    int64_t now = g_get_monotonic_time(), latency = now - connection->started;
    bool shed = was_shed(client, connection);
    if (!succeeded(connection) && !shed) {
        client->refused++;
    } else if (is_measured(client->script, now)) {
        g_array_append_val(shed ? client->shed : client->latencies, latency);
        if (!shed)
            g_array_append_val(client->answered, connection->request);
    }
    if (connection->kept) {
        Sample sample = {connection->request, g_steal_pointer(&connection->kept)};
        g_array_append_val(client->samples, sample);
    }
}

static void open_connection(Client *client, Connection *connection) {
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(client->script->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    connection->socket = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bool begun =
        connect(connection->socket, (const struct sockaddr *)&address, sizeof address) == 0 ||
        errno == EINPROGRESS;
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET,
                                .data.ptr = connection};
    if (!begun || epoll_ctl(client->epoll, EPOLL_CTL_ADD, connection->socket, &event) != 0)
        count_loss(client, connection);
}

static void close_connection(Connection *connection) {
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
    if (connection->kept)
        g_string_free(g_steal_pointer(&connection->kept), true);
}

static void take_request(Client *client, Connection *connection) {
    if (connection->socket < 0)
        open_connection(client, connection);
    begin_request(client, connection);
}

static void end_request(Client *client, Connection *connection) {
    connection->busy = false;
    if (client->script->interval > 0)
        g_ptr_array_add(client->idle, connection);
    else
        take_request(client, connection);
}

static void advance(Client *client, Connection *connection, uint32_t events) {
    Progress reply = events == EPOLLOUT ? WAITING : receive_reply(client, connection);
    if (reply == FINISHED) {
        record_reply(client, connection);
        end_request(client, connection);
    }
    if (reply == BROKEN ||
        (connection->busy && send_request(client->script, connection) == BROKEN)) {
        count_loss(client, connection);
        close_connection(connection);
        end_request(client, connection);
    }
}

/* Returns how long to wait for events. A few at a time, so that replies are still read promptly. */
static int send_due_requests(Client *client) {
    double now = (double)g_get_monotonic_time();
    client->next_due = MAX(client->next_due, now - MAX_LAG_MICROSECONDS);
    for (int sent = 0; client->next_due <= now && client->idle->len > 0; sent++) {
        if (sent == EVENTS / 8)
            return 0;
        Connection *connection = g_ptr_array_steal_index(client->idle, client->idle->len - 1);
        take_request(client, connection);
        advance(client, connection, EPOLLOUT);
        client->next_due += client->script->interval;
    }
    return (int)CLAMP((client->next_due - now) / 1000, 1, POLL_MS);
}

static void *run_client(void *data) {
    Client *client = data;
    g_autofree Connection *connections = g_new0(Connection, (size_t)client->connections);
    for (int i = 0; i < client->connections; i++) {
        connections[i].socket = -1;
        end_request(client, &connections[i]);
    }
    while (g_get_monotonic_time() < client->script->end) {
        struct epoll_event events[EVENTS];
        int wait_ms = client->script->interval > 0 ? send_due_requests(client) : POLL_MS;
        int count = epoll_wait(client->epoll, events, EVENTS, wait_ms);
        for (int i = 0; i < count; i++) {
            Connection *connection = events[i].data.ptr;
            if (connection->busy)
                advance(client, connection, events[i].events);
            else if (events[i].events & EPOLLRDHUP)
                close_connection(connection);
        }
    }
    for (int i = 0; i < client->connections; i++)
        close_connection(&connections[i]);
    return NULL;
}

static void clear_sample(void *sample) {
    g_string_free(((Sample *)sample)->reply, true);
}

void client_start(Client *client, const Script *script, int connections, unsigned first_request) {
    *client =
        (Client){.script = script,
                 .epoll = epoll_create1(0),
                 .connections = connections,
                 .next_request = first_request,
                 .next_sample = script->start,
                 .next_due = (double)g_get_monotonic_time() + g_random_double() * script->interval,
                 .idle = g_ptr_array_new(),
                 .shed = g_array_new(false, false, sizeof(int64_t)),
                 .latencies = g_array_new(false, false, sizeof(int64_t)),
                 .answered = g_array_new(false, false, sizeof(unsigned)),
                 .samples = g_array_new(false, false, sizeof(Sample))};
    g_array_set_clear_func(client->samples, clear_sample);
    client->thread = g_thread_new("client", run_client, client);
}

void client_clear(Client *client) {
    close(client->epoll);
    g_ptr_array_unref(client->idle);
    g_array_unref(client->shed);
    g_array_unref(client->latencies);
    g_array_unref(client->answered);
    g_array_unref(client->samples);
}
