#include "ctl/shard.h"

#include <string.h>

enum { SIZE_OFFSET = 124, SIZE_BYTES = 12, MOST_MANIFEST_BYTES = 256 << 20 };

static void drop_candidate(ShardReader *reader) {
    if (reader->candidate)
        g_string_free(g_steal_pointer(&reader->candidate), true);
}

static void read_header(ShardReader *reader) {
    static const char EMPTY[TAR_BLOCK];
    reader->header_bytes = 0;
    if (memcmp(reader->header, EMPTY, TAR_BLOCK) == 0) {
        reader->empty_blocks++;
        return;
    }
    char digits[SIZE_BYTES + 1] = {0};
    memcpy(digits, reader->header + SIZE_OFFSET, SIZE_BYTES);
    reader->content_left = g_ascii_strtoull(digits, NULL, 8);
    reader->padding_left = -reader->content_left % TAR_BLOCK;
    reader->empty_blocks = 0;
    reader->is_at_start = true;
    drop_candidate(reader);
}

/* The manifest is known by its place, since its name can be anything. */
static void read_content(ShardReader *reader, const char *bytes, size_t size) {
    if (reader->is_at_start && bytes[0] == '{' && reader->content_left <= MOST_MANIFEST_BYTES)
        reader->candidate = g_string_new(NULL);
    reader->is_at_start = false;
    if (reader->candidate)
        g_string_append_len(reader->candidate, bytes, (gssize)size);
    reader->content_left -= size;
}

void shard_reader_feed(ShardReader *reader, const char *bytes, size_t size) {
    for (size_t step; size > 0; bytes += step, size -= step) {
        if (reader->content_left > 0) {
            step = MIN(size, reader->content_left);
            read_content(reader, bytes, step);
        } else if (reader->padding_left > 0) {
            step = MIN(size, reader->padding_left);
            reader->padding_left -= step;
        } else {
            step = MIN(size, TAR_BLOCK - reader->header_bytes);
            memcpy(reader->header + reader->header_bytes, bytes, step);
            reader->header_bytes += step;
            if (reader->header_bytes == TAR_BLOCK)
                read_header(reader);
        }
    }
}

json_t *shard_reader_finish(const ShardReader *reader) {
    if (reader->empty_blocks < 2 || !reader->candidate)
        return NULL;
    g_autoptr(json_t) manifest =
        json_loadb(reader->candidate->str, reader->candidate->len, 0, NULL);
    return json_is_array(json_object_get(manifest, "items")) ? g_steal_pointer(&manifest) : NULL;
}

void shard_reader_clear(ShardReader *reader) {
    drop_candidate(reader);
    *reader = (ShardReader){0};
}
