#include "batch/feed.h"

#include <string.h>

/* After a jump only a header may be wanted, so reads start small and then grow. */
enum { FIRST_BLOCK_BYTES = 4 << 10, MAX_BLOCK_BYTES = 256 << 10 };

/* Where it lacks a library, and so a version, libarchive would start a program in its place. */
static const struct {
    const char *(*version)(void);
    int (*support)(struct archive *reader);
} compressions[] = {
    {archive_zlib_version, archive_read_support_filter_gzip},
    {archive_bzlib_version, archive_read_support_filter_bzip2},
    {archive_liblzma_version, archive_read_support_filter_xz},
    {archive_libzstd_version, archive_read_support_filter_zstd},
    {archive_liblz4_version, archive_read_support_filter_lz4},
};

static la_ssize_t read_block(struct archive *reader G_GNUC_UNUSED, void *context,
                             const void **block) {
    Feed *feed = context;
    if (feed->failure || !contents_check_wanted(feed->contents, &feed->failure))
        return ARCHIVE_FATAL;
    const size_t size = MIN(feed->source.size - feed->position, feed->block_bytes);
    const uint8_t *data = extent_data(feed->source);
    if (!data && !extent_read(feed->source, feed->position, feed->block, size, &feed->failure))
        return ARCHIVE_FATAL;
    *block = data ? data + feed->position : feed->block;
    feed->position += size;
    feed->block_bytes = MIN(feed->block_bytes * 4, MAX_BLOCK_BYTES);
    return (la_ssize_t)size;
}

static la_int64_t seek(struct archive *reader G_GNUC_UNUSED, void *context, la_int64_t offset,
                       int whence) {
    Feed *feed = context;
    const int64_t size = (int64_t)feed->source.size;
    const int64_t base = whence == SEEK_SET   ? 0
                         : whence == SEEK_END ? size
                                              : (int64_t)feed->position;
    feed->position = (uint64_t)(base + CLAMP(offset, -base, size - base));
    feed->block_bytes = FIRST_BLOCK_BYTES;
    return (la_int64_t)feed->position;
}

static la_int64_t skip(struct archive *reader, void *context, la_int64_t bytes) {
    const la_int64_t before = (la_int64_t)((const Feed *)context)->position;
    return seek(reader, context, bytes, SEEK_CUR) - before;
}

static void choose_formats(const Feed *feed) {
    /* Not the streaming reader, which would take a zip that is cut short, and guess at sizes. */
    if (feed->is_zip) {
        archive_read_support_format_zip_seekable(feed->reader);
        return;
    }
    archive_read_support_format_tar(feed->reader);
    for (size_t index = 0; index < G_N_ELEMENTS(compressions); index++) {
        if (compressions[index].version())
            compressions[index].support(feed->reader);
    }
}

bool feed_open(Feed *feed, GError **error) {
    char magic[4] = {0};
    if (!extent_read(feed->source, 0, magic, MIN(sizeof magic, feed->source.size), error))
        return false;
    feed->is_zip = memcmp(magic, "PK\3\4", 4) == 0 || memcmp(magic, "PK\7\10", 4) == 0;
    /* A zip that starts with its end has no entries, which is all that an empty tar says too. */
    static const char EMPTY_TAR[1024];
    if (memcmp(magic, "PK\5\6", 4) == 0)
        feed->source = extent_of(EMPTY_TAR, sizeof EMPTY_TAR);
    feed->block = extent_data(feed->source) ? NULL : g_malloc(MAX_BLOCK_BYTES);
    feed->block_bytes = FIRST_BLOCK_BYTES;
    feed->reader = archive_read_new();
    choose_formats(feed);
    archive_read_set_seek_callback(feed->reader, seek);
    if (archive_read_open2(feed->reader, feed, NULL, read_block, skip, NULL) == ARCHIVE_OK)
        return true;
    if (!feed_check(feed, error))
        return false;
    if (feed->is_zip)
        return fail(error, ERROR_BAD_REQUEST,
                    "the zip lacks the directory at its end; send the whole file");
    if (strcasestr(feed_complaint(feed), "truncated"))
        return fail(error, ERROR_BAD_REQUEST, "the archive is cut short; send the whole file");
    return fail(error, ERROR_UNKNOWN_FORMAT,
                "the body is no form, tar or zip (%s); with curl, send one with -T photos.tar, or "
                "with -F file=@photo.jpg for each file",
                feed_complaint(feed));
}

void feed_close(Feed *feed) {
    archive_read_free(feed->reader);
    g_free(feed->block);
    g_clear_error(&feed->failure);
    *feed = (Feed){.contents = feed->contents, .source = feed->source};
}

const char *feed_complaint(const Feed *feed) {
    const char *complaint = archive_error_string(feed->reader);
    return complaint ? complaint : "its length is wrong";
}

bool feed_check(Feed *feed, GError **error) {
    if (!feed->failure)
        return true;
    g_propagate_error(error, g_error_copy(feed->failure));
    return false;
}
