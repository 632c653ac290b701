#include "batch/spool.h"

#include "base/file.h"
#include "base/uncached_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 64 << 10,
    GROWTH_FACTOR = 4,
    MAX_CAPACITY = 256 << 20,
    LEAST_WRITE_BYTES = 64 << 10,
};

static bool fail_folder(const Spool *spool, int cause, GError **error) {
    return fail(error, ERROR_OVERLOADED,
                "the batch cannot be spooled in %s: %s; try again later, send smaller batches, or "
                "change spool-dir",
                spool->batches->options.spool_folder, g_strerror(cause));
}

static size_t max_capacity(const Spool *spool) {
    return MIN(spool->batches->kept.limit / 4, MAX_CAPACITY);
}

bool spool_expect(Spool *spool, uint64_t size, GError **error) {
    spool->expected = size;
    if (size <= max_capacity(spool))
        return true;
    struct statvfs space;
    if (statvfs(spool->batches->options.spool_folder, &space) != 0)
        return fail_folder(spool, errno, error);
    /* A file system that does not count its blocks reports none at all. */
    return space.f_blocks == 0 || size / space.f_frsize < space.f_bavail ||
           fail_folder(spool, ENOSPC, error);
}

static void release_memory(Spool *spool) {
    host_pool_give(spool->batches->pool, g_steal_pointer(&spool->data), spool->capacity);
    batches_refund(spool->batches, spool->capacity);
    spool->capacity = 0;
    spool->is_pooled = false;
}

/* Spools can do without memory, so they leave half of the batches' share to what cannot. They also
 * leave enough of the pinned pool for results and single requests. */
static bool grow(Spool *spool, uint64_t needed) {
    Batches *batches = spool->batches;
    const size_t roomy = MIN(MAX(needed * GROWTH_FACTOR, FIRST_CAPACITY), max_capacity(spool));
    const size_t capacity = MAX(needed, spool->expected ? spool->expected : roomy);
    if (capacity > max_capacity(spool) || batches->kept.used + capacity > batches->kept.limit / 2 ||
        !batches_keep(batches, capacity, NULL))
        return false;
    const HostPoolStatus pool = host_pool_status(batches->pool);
    const bool is_pooled = pool.used + capacity <= pool.capacity / 8 * 5;
    uint8_t *data = is_pooled ? host_pool_take(batches->pool, capacity)
                              : host_pool_take_pageable(batches->pool, capacity);
    if (!data) {
        batches_refund(batches, capacity);
        return false;
    }
    if (spool->data)
        memcpy(data, spool->data, spool->size);
    release_memory(spool);
    spool->data = data;
    spool->capacity = capacity;
    spool->is_pooled = is_pooled;
    return true;
}

static bool write_out(const Spool *spool, const uint8_t *data, size_t size, GError **error) {
    return write_all(spool->file, data, size) || fail_folder(spool, errno, error);
}

static bool move_to_file(Spool *spool, GError **error) {
    g_autofree char *path =
        g_build_filename(spool->batches->options.spool_folder, "prismd-XXXXXX", NULL);
    spool->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (spool->file < 0)
        return fail_folder(spool, errno, error);
    unlink(path);
    spool->unwritten = g_byte_array_new();
    spool->batches->spooled_bytes += spool->size;
    const bool written = write_out(spool, spool->data, spool->size, error);
    release_memory(spool);
    return written;
}

bool spool_flush(Spool *spool, GError **error) {
    if (!spool->unwritten)
        return true;
    const bool written = write_out(spool, spool->unwritten->data, spool->unwritten->len, error);
    g_byte_array_set_size(spool->unwritten, 0);
    return written;
}

static bool append_to_file(Spool *spool, const void *data, size_t size, GError **error) {
    spool->size += size;
    spool->batches->spooled_bytes += size;
    if (size >= LEAST_WRITE_BYTES)
        return spool_flush(spool, error) && write_out(spool, data, size, error);
    g_byte_array_append(spool->unwritten, data, (guint)size);
    return spool->unwritten->len < LEAST_WRITE_BYTES || spool_flush(spool, error);
}

bool spool_append(Spool *spool, const void *data, size_t size, GError **error) {
    if (size == 0)
        return true;
    const uint64_t needed = spool->size + size;
    if (!spool->unwritten && needed > spool->capacity && !grow(spool, needed) &&
        !move_to_file(spool, error))
        return false;
    if (spool->unwritten)
        return append_to_file(spool, data, size, error);
    copy_uncached(spool->data + spool->size, data, size);
    spool->size = needed;
    return true;
}

void spool_clear(Spool *spool) {
    if (spool->data)
        release_memory(spool);
    if (spool->unwritten) {
        g_byte_array_unref(spool->unwritten);
        close(spool->file);
        spool->batches->spooled_bytes -= spool->size;
    }
    *spool = (Spool){.batches = spool->batches};
}

const uint8_t *extent_data(Extent extent) {
    const uint8_t *start = extent.spool ? extent.spool->data : extent.data;
    return start ? start + extent.offset : NULL;
}

bool extent_read(Extent extent, uint64_t position, void *target, size_t size, GError **error) {
    if (size == 0)
        return true;
    const uint8_t *data = extent_data(extent);
    if (data) {
        memcpy(target, data + position, size);
        return true;
    }
    if (!spool_flush(extent.spool, error))
        return false;
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(extent.spool->file, (uint8_t *)target + done, size - done,
                                    (off_t)(extent.offset + position + done));
        if (count <= 0)
            return fail_folder(extent.spool, count < 0 ? errno : EIO, error);
        done += (size_t)count;
    }
    return true;
}
