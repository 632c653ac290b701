#include "load_client.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

enum { HEAD_BYTES = 2048, CHUNK_BYTES = 1 << 20, EVENTS = 64, POLL_MS = 20 };

typedef struct {
    int socket;
    unsigned request;
    int64_t started;
    size_t sent, received;
    size_t reply_size; /* 0 until the head is in */
    bool sampled;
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

static Progress stalled(ssize_t count) {
    return count < 0 && errno == EAGAIN ? WAITING : BROKEN;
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

static Progress receive_head(const Client *client, Connection *connection) {
    while (connection->reply_size == 0) {
        ssize_t count = read(connection->socket, connection->head + connection->received,
                             HEAD_BYTES - connection->received);
        if (count <= 0)
            return stalled(count);
        connection->received += (size_t)count;
        connection->reply_size = message_size(connection->head, connection->received);
    }
    if (connection->sampled || (client->refused == 0 && !succeeded(connection)))
        connection->kept = g_string_new_len(connection->head, (gssize)connection->received);
    return FINISHED;
}

static Progress receive_reply(const Client *client, Connection *connection) {
    static _Thread_local char chunk[CHUNK_BYTES];
    Progress head = connection->reply_size ? FINISHED : receive_head(client, connection);
    if (head != FINISHED)
        return head;
    int flags = connection->kept || client->script->plain_io ? 0 : MSG_TRUNC;
    while (connection->received < connection->reply_size) {
        ssize_t count = recv(connection->socket, chunk, sizeof chunk, flags);
        if (count <= 0)
            return stalled(count);
        connection->received += (size_t)count;
        if (connection->kept)
            g_string_append_len(connection->kept, chunk, count);
    }
    return FINISHED;
}

static void begin_request(Client *client, Connection *connection) {
    connection->request = client->next_request++ % client->script->requests->len;
    connection->sent = connection->received = connection->reply_size = 0;
    connection->started = g_get_monotonic_time();
    connection->sampled = connection->started >= client->next_sample;
    if (connection->sampled)
        client->next_sample += client->script->sample_interval;
}

static void record_reply(Client *client, Connection *connection) {
    int64_t now = g_get_monotonic_time(), latency = now - connection->started;
    if (!succeeded(connection))
        client->refused++;
    else if (now >= client->script->start && now < client->script->end)
        g_array_append_val(client->latencies, latency);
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
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = connection};
    if (!begun || epoll_ctl(client->epoll, EPOLL_CTL_ADD, connection->socket, &event) != 0)
        client->broken++;
    begin_request(client, connection);
}

static void close_connection(Connection *connection) {
    close(connection->socket);
    if (connection->kept)
        g_string_free(g_steal_pointer(&connection->kept), true);
}

static void advance(Client *client, Connection *connection, uint32_t events) {
    Progress reply = events == EPOLLOUT ? WAITING : receive_reply(client, connection);
    if (reply == FINISHED) {
        record_reply(client, connection);
        begin_request(client, connection);
    }
    if (reply == BROKEN || send_request(client->script, connection) == BROKEN) {
        client->broken++;
        close_connection(connection);
        open_connection(client, connection);
    }
}

static void *run_client(void *data) {
    Client *client = data;
    g_autofree Connection *connections = g_new0(Connection, (size_t)client->connections);
    for (int i = 0; i < client->connections; i++)
        open_connection(client, &connections[i]);
    while (g_get_monotonic_time() < client->script->end) {
        struct epoll_event events[EVENTS];
        int count = epoll_wait(client->epoll, events, EVENTS, POLL_MS);
        for (int i = 0; i < count; i++)
            advance(client, events[i].data.ptr, events[i].events);
    }
    for (int i = 0; i < client->connections; i++)
        close_connection(&connections[i]);
    return NULL;
}

static void clear_sample(void *sample) {
    g_string_free(((Sample *)sample)->reply, true);
}

void client_start(Client *client, const Script *script, int connections, unsigned first_request) {
    *client = (Client){.script = script,
                       .epoll = epoll_create1(0),
                       .connections = connections,
                       .next_request = first_request,
                       .next_sample = script->start,
                       .latencies = g_array_new(false, false, sizeof(int64_t)),
                       .samples = g_array_new(false, false, sizeof(Sample))};
    g_array_set_clear_func(client->samples, clear_sample);
    client->thread = g_thread_new("client", run_client, client);
}

void client_clear(Client *client) {
    close(client->epoll);
    g_array_unref(client->latencies);
    g_array_unref(client->samples);
}
