/* Hands out ranges of one block without touching it, so the block may be device memory. Any thread
 * may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ARENA_ALIGNMENT = 256 };

typedef struct Arena Arena;

/* Borrows the block, which is aligned to ARENA_ALIGNMENT. */
Arena *arena_new(uint8_t *block, size_t bytes);
void arena_free(Arena *arena);

/* Returns NULL when no free range is long enough. */
uint8_t *arena_take(Arena *arena, size_t bytes);
/* All of what was asked of arena_take, or its end from a multiple of ARENA_ALIGNMENT. */
void arena_give(Arena *arena, const uint8_t *range, size_t bytes);

bool arena_contains(const Arena *arena, const uint8_t *address);
size_t arena_capacity(const Arena *arena);
size_t arena_used(Arena *arena);
