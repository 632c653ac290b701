#include "batch/contents_reader.h"

#include "base/multipart.h"
#include "batch/names.h"
#include "batch/unpacker.h"
#include "ops/argument.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

G_STATIC_ASSERT((int)MULTIPART_MAX_FILENAME > (int)NAME_MAX_BYTES);

/* A multiple of any page size. */
enum { FORGOTTEN_BYTES = 4 << 20 };
enum { SNIFFED_BYTES = 512, NAMES_CHUNK_BYTES = 16 << 10 };

typedef struct {
    Contents *contents;
    const char *start;
    size_t forgotten;
    bool has_pipeline;
} Listing;

/* The pages of a mapped file would otherwise count as the daemon's memory. */
static void forget_pages(void *context, const char *until) {
    Listing *listing = context;
    for (; listing->forgotten + FORGOTTEN_BYTES <= (size_t)(until - listing->start);
         listing->forgotten += FORGOTTEN_BYTES)
        madvise((char *)listing->start + listing->forgotten, FORGOTTEN_BYTES, MADV_DONTNEED);
}

static bool take_part(Listing *listing, const Part *part, GError **error) {
    Contents *contents = listing->contents;
    const uint64_t offset = (uint64_t)(part->data - listing->start);
    if (g_ascii_strcasecmp(part->name, "pipeline") == 0) {
        if (listing->has_pipeline)
            return fail(error, ERROR_BAD_REQUEST, "the form has two pipeline parts; send one");
        listing->has_pipeline = true;
        contents->pipeline =
            (Extent){.spool = contents->body, .offset = offset, .size = part->size};
        return true;
    }
    /* A browser sends an untouched field as an empty part. */
    if (!*part->filename && part->size == 0)
        return true;
    if (!part->has_filename &&
        !format_recognises((Encoded){(const uint8_t *)part->data, part->size}))
        return fail(error, ERROR_BAD_REQUEST,
                    "the form's field \"%s\" is no file; attach files, as with curl -F "
                    "file=@photo.jpg, and put options in the query or in a part named \"pipeline\"",
                    part->name);
    const Member member = {.name = *part->filename ? part->filename : part->name,
                           .field = name_is_plain(part->name) ? part->name : NULL,
                           .size = part->size,
                           .modified = g_get_real_time() / G_USEC_PER_SEC,
                           .place = offset};
    return contents_add(contents, member, "ISO-8859-1", error);
}

static bool list_parts(Listing *listing, const char *content_type, GError **error) {
    const Spool *body = listing->contents->body;
    Multipart reader = {.passed = body->data ? NULL : forget_pages, .context = listing};
    if (!multipart_start(&reader, content_type, listing->start, body->size, error))
        return false;
    while (reader.next) {
        Part part;
        if (!contents_check_wanted(listing->contents, error) ||
            !multipart_read(&reader, &part, error) || !take_part(listing, &part, error))
            return false;
    }
    return true;
}

static bool map_and_list(Contents *contents, const char *content_type, GError **error) {
    Spool *body = contents->body;
    if (body->data)
        return list_parts(&(Listing){contents, .start = (char *)body->data}, content_type, error);
    if (!spool_flush(body, error))
        return false;
    char *mapping = mmap(NULL, body->size, PROT_READ, MAP_SHARED, body->file, 0);
    if (mapping == MAP_FAILED)
        return fail(error, ERROR_OVERLOADED, "the spooled form cannot be mapped: %s; send a tar",
                    g_strerror(errno));
    const bool listed = list_parts(&(Listing){contents, .start = mapping}, content_type, error);
    munmap(mapping, body->size);
    return listed;
}

static bool names_an_archive(const char *path) {
    g_autofree char *lower = g_ascii_strdown(path_base(path), -1);
    return g_str_has_suffix(lower, ".zip") || g_str_has_suffix(lower, ".tar") ||
           g_str_has_suffix(lower, ".tgz") ||
           (strstr(lower, ".tar.") && !path_names_an_image(lower));
}

static bool check_is_no_image(Extent body, GError **error) {
    uint8_t start[SNIFFED_BYTES];
    const size_t size = MIN(body.size, sizeof start);
    if (!extent_read(body, 0, start, size, error))
        return false;
    /* A tar starts with a name, which may spell a format's signature. */
    const bool is_tar = memmem(start, size, "ustar", strlen("ustar")) != NULL;
    return is_tar || !format_recognises((Encoded){start, size}) ||
           fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the body is one image; send it to /v1/process, or in a form, tar or zip");
}

bool contents_open(Contents *contents, const char *content_type, GError **error) {
    contents->members = g_array_new(false, false, sizeof(Member));
    contents->names = g_string_chunk_new(NAMES_CHUNK_BYTES);
    contents->scratch = g_string_new(NULL);
    contents->is_form = multipart_is_declared(content_type);
    if (contents->body->size == 0)
        return fail(error, ERROR_EMPTY_BODY,
                    "the body is empty; send a form, tar or zip, as with curl -T photos.tar");
    return contents->is_form ? map_and_list(contents, content_type, error)
                             : check_is_no_image(spool_extent(contents->body), error);
}

bool contents_unpack(Contents *contents, GError **error) {
    Extent archive = spool_extent(contents->body);
    if (contents->is_form) {
        if (contents->members->len == 0)
            return fail(
                error, ERROR_EMPTY_BODY,
                "the form has no files to process; attach them, as with curl -F file=@photo.jpg");
        const Member *first = contents_member(contents, 0);
        if (contents->members->len > 1 || first->size == 0 || !names_an_archive(first->path))
            return true;
        archive = (Extent){.spool = contents->body, .offset = first->place, .size = first->size};
        contents_remove(contents, 0);
    }
    contents->unpacker = unpacker_new(contents, archive);
    return unpacker_list(contents->unpacker, error);
}

void contents_clear(Contents *contents) {
    if (!contents->members)
        return;
    g_clear_pointer(&contents->unpacker, unpacker_free);
    g_clear_pointer(&contents->members, g_array_unref);
    g_string_chunk_free(contents->names);
    g_string_free(contents->scratch, true);
    batches_refund(contents->body->batches, contents->charged_bytes);
}

bool contents_read(Contents *contents, const Member *member, uint8_t *target, GError **error) {
    return member->is_packed ? unpacker_read(contents->unpacker, member, target, error)
                             : extent_read(spool_extent(contents->body), member->place, target,
                                           member->size, error);
}
