#include "http/body.h"

#include "base/uncached_copy.h"

#include <string.h>

/* A photograph with a Content-Length gets its whole buffer with its first byte. Beyond that size a
 * sender must earn its memory, since a header costs nothing to send. */
enum { TRUSTED_BYTES = 8 << 20, FIRST_CHUNKED_BYTES = 512 << 10, GROWTH_FACTOR = 4 };

static bool check_length(const Body *body, uint64_t length, GError **error) {
    if (length > body->max_body)
        return fail(error, ERROR_BODY_TOO_LARGE,
                    "the body is larger than the limit of %zu bytes; send a smaller file, or raise "
                    "max-body",
                    body->max_body);
    if (length > body->budget->limit)
        return fail(error, ERROR_BODY_TOO_LARGE,
                    "the body is larger than the %zu bytes of memory kept for bodies; send a "
                    "smaller file, or raise host-memory",
                    body->budget->limit);
    return true;
}

bool body_expect(Body *body, uint64_t length, GError **error) {
    body->expected = length;
    return check_length(body, length, error);
}

static bool grow(Body *body, size_t needed) {
    size_t first = body->expected ? TRUSTED_BYTES : FIRST_CHUNKED_BYTES;
    size_t ceiling = body->expected ? body->expected : MIN(body->max_body, body->budget->limit);
    size_t wanted = MAX(first, body->capacity * GROWTH_FACTOR);
    size_t capacity = MAX(needed, MIN(wanted, ceiling));

    uint8_t *data = host_pool_take(body->pool, capacity);
    if (!data)
        return false;
    if (body->data)
        memcpy(data, body->data, body->size);
    host_pool_give(body->pool, body->data, body->capacity);
    body->data = data;
    body->capacity = capacity;
    return true;
}

bool body_append(Body *body, const void *data, size_t size, GError **error) {
    size_t needed = body->size + size;
    if (!check_length(body, needed, error))
        return false;
    if ((needed > body->capacity && !grow(body, needed)) || !budget_try_charge(body->budget, size))
        return fail(error, ERROR_OVERLOADED,
                    "the memory for request bodies is full; try again shortly, or raise "
                    "host-memory");
    copy_uncached(body->data + body->size, data, size);
    body->size = needed;
    return true;
}

void body_release(Body *body) {
    if (!body->data)
        return;
    host_pool_give(body->pool, body->data, body->capacity);
    budget_refund(body->budget, body->size);
    body->data = NULL;
    body->size = body->capacity = 0;
}
