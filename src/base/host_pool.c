#include "base/host_pool.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

struct HostPool {
    uint8_t *mapping; /* ours rather than CUDA's, so that it outlives a dead context */
    size_t bytes;
    Arena *arena;
    _Atomic uint64_t overflows;
};

static uint8_t *map_pages(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

HostPool *host_pool_new(size_t bytes, GError **error) {
    uint8_t *mapping = map_pages(bytes);
    if (!mapping) {
        fail(error, ERROR_OVERLOADED, "cannot map a pool of %zu bytes: %s; lower host-memory",
             bytes, g_strerror(errno));
        return NULL;
    }
    HostPool *pool = g_new0(HostPool, 1);
    pool->mapping = mapping;
    pool->bytes = bytes;
    pool->arena = arena_new(mapping, bytes);
    return pool;
}

void host_pool_free(HostPool *pool) {
    if (!pool)
        return;
    arena_free(pool->arena);
    munmap(pool->mapping, pool->bytes);
    g_free(pool);
}

uint8_t *host_pool_take(HostPool *pool, size_t bytes) {
    uint8_t *buffer = arena_take(pool->arena, bytes);
    return buffer ? buffer : host_pool_take_pageable(pool, bytes);
}

uint8_t *host_pool_take_pageable(HostPool *pool, size_t bytes) {
    pool->overflows++;
    /* Not from malloc, whose heaps keep freed buffers and grow far past host-memory. */
    return map_pages(MAX(bytes, 1));
}

void host_pool_give(HostPool *pool, uint8_t *buffer, size_t bytes) {
    if (arena_contains(pool->arena, buffer))
        arena_give(pool->arena, buffer, bytes);
    else if (buffer)
        munmap(buffer, MAX(bytes, 1));
}

size_t host_pool_shrink(HostPool *pool, uint8_t *buffer, size_t bytes, size_t kept) {
    kept = align_up(MAX(kept, 1), ARENA_ALIGNMENT);
    if (kept >= bytes || !arena_contains(pool->arena, buffer))
        return bytes;
    arena_give(pool->arena, buffer + kept, bytes - kept);
    return kept;
}

HostPoolStatus host_pool_status(HostPool *pool) {
    return (HostPoolStatus){.mapping = pool->mapping,
                            .capacity = pool->bytes,
                            .used = arena_used(pool->arena),
                            .overflows = pool->overflows};
}
