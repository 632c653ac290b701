/* Bytes that stay in memory while they are few and there is room, and otherwise move to a nameless
 * file in spool-dir. One thread has a spool at a time. */
#pragma once

#include "batch/batches.h"

/* Starts as zeros, but for `batches`. */
typedef struct {
    Batches *batches;
    uint64_t size;
    uint64_t expected; /* 0 if the final size is not known */
    uint8_t *data;     /* NULL once the bytes are in the file */
    size_t capacity;
    bool is_pooled;        /* a GPU reads `data` at full speed */
    GByteArray *unwritten; /* the file's tail; NULL while there is no file */
    int file;
} Spool;

/* Refuses a size for which the folder has no room. Takes no memory. */
bool spool_expect(Spool *spool, uint64_t size, GError **error);
bool spool_append(Spool *spool, const void *data, size_t size, GError **error);
/* Afterwards `file`, if there is one, holds all the bytes. */
bool spool_flush(Spool *spool, GError **error);
/* Empties it for further use. */
void spool_clear(Spool *spool);

/* A run of bytes, in memory or in a spool. */
typedef struct {
    const void *data;
    Spool *spool; /* NULL if `data` is meant */
    uint64_t offset, size;
} Extent;

static inline Extent extent_of(const void *data, size_t size) {
    return (Extent){.data = data, .size = size};
}

static inline Extent spool_extent(Spool *spool) {
    return (Extent){.spool = spool, .size = spool->size};
}

/* NULL if the bytes are in a file. Appending to the spool may move them. */
const uint8_t *extent_data(Extent extent);
/* Copies `size` bytes, from `position` within the extent. */
bool extent_read(Extent extent, uint64_t position, void *target, size_t size, GError **error);
