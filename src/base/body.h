/* An upload or a source as it arrives: one pooled buffer, charged to a budget byte by byte. */
#pragma once

#include "base/budget.h"
#include "base/host_pool.h"

typedef struct {
    HostPool *pool;
    Budget *budget;
    Budget *credit; /* for room that is held for bytes which have not arrived */
    size_t max_body;
    size_t expected; /* 0 when the length is not known */
    uint8_t *data;
    size_t size, capacity;
    size_t credited;
} Body;

/* Refuses a length that could never be held. Takes no memory. */
bool body_expect(Body *body, uint64_t length, GError **error);
/* Whether the expected body would get its whole buffer at once, with room to spare in the pool. */
bool body_would_fit_pool(const Body *body);
bool body_append(Body *body, const void *data, size_t size, GError **error);
/* Takes and charges all of an empty body at once, for the caller to fill. */
bool body_allot(Body *body, size_t size, GError **error);
/* Gives the memory back. May be called again. */
void body_release(Body *body);
