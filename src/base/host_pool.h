/* Host buffers for bodies and pixels. They come from one mapping, which a GPU back end pins, and
 * from pageable memory when that is full. Any thread may call these. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct HostPool HostPool;

typedef struct {
    uint8_t *mapping;
    size_t capacity;
    size_t used;
    uint64_t overflows; /* buffers that came from pageable memory */
} HostPoolStatus;

HostPool *host_pool_new(size_t bytes, GError **error);
void host_pool_free(HostPool *pool);

/* Uninitialised, aligned and padded to ARENA_ALIGNMENT; NULL when the machine is out of memory. */
uint8_t *host_pool_take(HostPool *pool, size_t bytes);
/* Likewise, but leaves the mapping to others. */
uint8_t *host_pool_take_pageable(HostPool *pool, size_t bytes);
/* `bytes` is what was asked of host_pool_take, or what host_pool_shrink returned. Accepts NULL. */
void host_pool_give(HostPool *pool, uint8_t *buffer, size_t bytes);

/* Gives back what it can past the first `kept` bytes, and returns the buffer's new size. */
size_t host_pool_shrink(HostPool *pool, uint8_t *buffer, size_t bytes, size_t kept);

HostPoolStatus host_pool_status(HostPool *pool);
