#include "base/body.h"

#include "base/uncached_copy.h"

#include <string.h>

/* A photograph with a Content-Length gets its whole buffer with its first byte, on credit. Past
 * that size, or when slow senders have used the credit up, a sender must earn its memory. */
enum { TRUSTED_BYTES = 8 << 20, FIRST_EARNED_BYTES = 64 << 10, GROWTH_FACTOR = 4 };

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

bool body_would_fit_pool(const Body *body) {
    const HostPoolStatus pool = host_pool_status(body->pool);
    return body->credit->used + MIN(body->expected, TRUSTED_BYTES) <= body->credit->limit &&
           pool.used < pool.capacity / 4 * 3;
}

static void settle_credit(Body *body) {
    budget_refund(body->credit, body->credited);
    body->credited = 0;
}

static size_t next_capacity(Body *body, size_t needed) {
    size_t trusted = MIN(body->expected, TRUSTED_BYTES);
    if (!body->data && needed < trusted && budget_try_charge(body->credit, trusted))
        return body->credited = trusted;
    size_t ceiling = body->expected ? body->expected : MIN(body->max_body, body->budget->limit);
    return MAX(needed, MIN(MAX(FIRST_EARNED_BYTES, needed * GROWTH_FACTOR), ceiling));
}

static bool grow(Body *body, size_t needed) {
    size_t capacity = next_capacity(body, needed);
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

static bool fail_full(GError **error) {
    return fail(error, ERROR_OVERLOADED,
                "the memory for request bodies is full; try again shortly, or raise host-memory");
}

bool body_allot(Body *body, size_t size, GError **error) {
    body->expected = size;
    if (size > 0 && (!grow(body, size) || !budget_try_charge(body->budget, size)))
        return fail_full(error);
    body->size = size;
    return true;
}

bool body_append(Body *body, const void *data, size_t size, GError **error) {
    size_t needed = body->size + size;
    if (!check_length(body, needed, error))
        return false;
    if ((needed > body->capacity && !grow(body, needed)) || !budget_try_charge(body->budget, size))
        return fail_full(error);
    copy_uncached(body->data + body->size, data, size);
    body->size = needed;
    if (body->credited > 0 && needed >= body->credited)
        settle_credit(body);
    return true;
}

void body_release(Body *body) {
    settle_credit(body);
    if (!body->data)
        return;
    host_pool_give(body->pool, body->data, body->capacity);
    budget_refund(body->budget, body->size);
    body->data = NULL;
    body->size = body->capacity = 0;
}
