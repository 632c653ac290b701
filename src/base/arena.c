/* First fit over a sorted list of free ranges. Low addresses are reused first, which keeps the
 * working set small and leaves the top whole for large requests. */
#include "base/arena.h"

#include "base/numbers.h"

#include <glib.h>
#include <pthread.h>

typedef struct {
    size_t start, end;
} Range;

struct Arena {
    uint8_t *block;
    size_t capacity;
    pthread_mutex_t lock;
    GArray *free_ranges;
    size_t used;
};

static size_t padded(size_t bytes) {
    return align_up(MAX(bytes, 1), ARENA_ALIGNMENT);
}

static Range *free_range(const Arena *arena, guint index) {
    return &g_array_index(arena->free_ranges, Range, index);
}

Arena *arena_new(uint8_t *block, size_t bytes) {
    Arena *arena = g_new0(Arena, 1);
    arena->block = block;
    arena->capacity = bytes - bytes % ARENA_ALIGNMENT;
    pthread_mutex_init(&arena->lock, NULL);
    arena->free_ranges = g_array_new(false, false, sizeof(Range));
    Range whole = {0, arena->capacity};
    g_array_append_val(arena->free_ranges, whole);
    return arena;
}

void arena_free(Arena *arena) {
    if (!arena)
        return;
    g_array_unref(arena->free_ranges);
    pthread_mutex_destroy(&arena->lock);
    g_free(arena);
}

uint8_t *arena_take(Arena *arena, size_t bytes) {
    if (bytes > arena->capacity)
        return NULL;
    bytes = padded(bytes);
    uint8_t *taken = NULL;
    pthread_mutex_lock(&arena->lock);
    for (guint index = 0; !taken && index < arena->free_ranges->len; index++) {
        Range *range = free_range(arena, index);
        if (range->end - range->start < bytes)
            continue;
        taken = arena->block + range->start;
        arena->used += bytes;
        range->start += bytes;
        if (range->start == range->end)
            g_array_remove_index(arena->free_ranges, index);
    }
    pthread_mutex_unlock(&arena->lock);
    return taken;
}

void arena_give(Arena *arena, const uint8_t *range, size_t bytes) {
    size_t start = (size_t)(range - arena->block);
    Range given = {start, start + padded(bytes)};
    pthread_mutex_lock(&arena->lock);
    arena->used -= padded(bytes);
    guint next = 0;
    while (next < arena->free_ranges->len && free_range(arena, next)->start < start)
        next++;
    if (next < arena->free_ranges->len && free_range(arena, next)->start == given.end) {
        given.end = free_range(arena, next)->end;
        g_array_remove_index(arena->free_ranges, next);
    }
    if (next > 0 && free_range(arena, next - 1)->end == given.start)
        free_range(arena, next - 1)->end = given.end;
    else
        g_array_insert_val(arena->free_ranges, next, given);
    pthread_mutex_unlock(&arena->lock);
}

bool arena_contains(const Arena *arena, const uint8_t *address) {
    return (uintptr_t)address - (uintptr_t)arena->block < arena->capacity;
}

size_t arena_capacity(const Arena *arena) {
    return arena->capacity;
}

size_t arena_used(Arena *arena) {
    pthread_mutex_lock(&arena->lock);
    size_t used = arena->used;
    pthread_mutex_unlock(&arena->lock);
    return used;
}
