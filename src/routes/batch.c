/* /v1/batch. The request's state is its Batch. */
#include "batch/batch.h"
#include "http/reply.h"
#include "routes/routes.h"

/* The library sends chunks from the connection's memory, and uses this only for HTTP/1.0. */
enum { BLOCK_BYTES = 32 << 10 };

static bool admit(Request *request, GError **error) {
    if (!request_check_encoding(request, error))
        return false;
    const BatchRequest head = {
        .id = request->id,
        .query = request->query,
        .content_type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
        .accept = request_header(request, MHD_HTTP_HEADER_ACCEPT),
        .length = request->declared_bytes,
        .store = request->server->services->deliveries.store,
        .rules = request->config->rules,
    };
    Batch *batch =
        batch_new(&request->server->services->batches, &head, request->config->site, error);
    return request_keep(request, batch, (GDestroyNotify)batch_release);
}

static bool receive(Request *request, const char *data, size_t size, GError **error) {
    return batch_receive(request->state, data, size, error);
}

static void await_bytes(Request *request, Handler *next_step) {
    request_suspend(request, next_step, (void (*)(void *))batch_abandon);
    ring_await(batch_ring(request->state), request_resume, request);
}

static ssize_t fill_chunk(void *closure, uint64_t position G_GNUC_UNUSED, char *chunk,
                          size_t room) {
    Request *request = closure;
    RingState state;
    const size_t size = ring_take(batch_ring(request->state), chunk, room, &state);
    request->sent_bytes += size;
    if (size == 0 && state == RING_OPEN) {
        await_bytes(request, NULL); /* the library then calls this again */
        return 0;
    }
    /* Only on a change, since entering the phase forgives a slow reader its debt. */
    if (request->client->phase != PHASE_SENDING)
        connection_enter(request->client, PHASE_SENDING, g_get_monotonic_time());
    if (size > 0)
        return (ssize_t)size;
    return state == RING_FINISHED ? MHD_CONTENT_READER_END_OF_STREAM
                                  : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* The status waits for the archive's first bytes, so that all that fails before them has one. */
static bool begin_reply(Request *request, GError **error) {
    const GError *refusal = ring_refusal(batch_ring(request->state));
    if (refusal)
        return fail_with(error, refusal);
    request->varies_by = MHD_HTTP_HEADER_ACCEPT;
    const Header headers[] = {{MHD_HTTP_HEADER_CONTENT_TYPE, batch_media_type(request->state)},
                              {0}};
    return reply_with(
        request, MHD_HTTP_OK,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, fill_chunk, request, NULL),
        0, headers);
}

static bool handle(Request *request, GError **error) {
    if (!batch_start(request->state, error))
        return false;
    await_bytes(request, begin_reply);
    return true;
}

const Route ROUTE_BATCH = {"/v1/batch",    METHODS_POST,       .is_work = true,
                           .admit = admit, .receive = receive, .handle = handle};
