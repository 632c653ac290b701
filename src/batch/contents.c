#include "batch/contents.h"

#include "batch/names.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Beside its names: the member, its item, and the keys of its results' names. */
    BYTES_PER_MEMBER = 256,
    BYTES_PER_FOLDER = 32, /* its key */
    CHARGE_STEP_BYTES = 16 << 10,
    SHOWN_NAME_BYTES = 200,
};

bool contents_check_wanted(const Contents *contents, GError **error) {
    if (*contents->abandoned)
        return fail(error, ERROR_DEADLINE, "the client left before the batch was done");
    return batches_check_open(contents->body->batches, error);
}

static bool charge_list(Contents *contents, size_t bytes, GError **error) {
    Batches *batches = contents->body->batches;
    contents->list_bytes += bytes;
    if (contents->list_bytes <= contents->charged_bytes)
        return true;
    const size_t more = contents->list_bytes - contents->charged_bytes + CHARGE_STEP_BYTES;
    if (contents->charged_bytes + more > batches->kept.limit / 8 * 5)
        return fail(error, ERROR_BODY_TOO_LARGE,
                    "the list of the batch's items outgrows its memory after %u of them; split the "
                    "batch, or raise host-memory",
                    contents->members->len);
    if (!batches_keep(batches, more, error))
        return false;
    contents->charged_bytes += more;
    return true;
}

static bool check_limits(const Contents *contents, uint64_t size, GError **error) {
    const uint64_t max_batch = contents->body->batches->options.max_batch;
    if (contents->members->len == BATCH_MAX_ITEMS)
        return fail(error, ERROR_BODY_TOO_LARGE, "a batch has at most %d items; split it",
                    BATCH_MAX_ITEMS);
    return size <= max_batch - contents->total_bytes ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "the archive expands past the limit of %" PRIu64
                " bytes; split it, or raise max-batch",
                max_batch);
}

bool contents_add(Contents *contents, Member member, const char *legacy, GError **error) {
    if (!check_limits(contents, member.size, error))
        return false;
    g_autofree char *name = name_decode(member.name, legacy);
    if (strlen(name) > NAME_MAX_BYTES) {
        member.flaw = FLAW_LONG_NAME;
        *g_utf8_find_prev_char(name, name + SHOWN_NAME_BYTES) = '\0';
    }
    GString *path = contents->scratch;
    name_make_safe(name, path);
    const bool is_safe = g_str_equal(path->str, name);
    const guint count = contents->members->len;
    const size_t folders =
        path_count_new_folders(path->str, count ? contents_member(contents, count - 1)->path : "");
    if (!charge_list(contents,
                     BYTES_PER_MEMBER + folders * BYTES_PER_FOLDER + strlen(name) +
                         (is_safe ? 0 : path->len),
                     error))
        return false;
    member.name = g_string_chunk_insert(contents->names, name);
    member.path = is_safe ? member.name : g_string_chunk_insert(contents->names, path->str);
    member.field = member.field ? g_string_chunk_insert_const(contents->names, member.field) : NULL;
    member.sample_end = contents->members->len;
    g_array_append_val(contents->members, member);
    contents->total_bytes += member.size;
    return true;
}

void contents_remove(Contents *contents, uint32_t index) {
    contents->total_bytes -= contents_member(contents, index)->size;
    g_array_remove_index(contents->members, index);
    for (; index < contents->members->len; index++)
        contents_member(contents, index)->sample_end = index;
}

void contents_find_samples(Contents *contents) {
    g_autoptr(GHashTable) last_members = g_hash_table_new(NULL, NULL);
    for (uint32_t index = contents->members->len; index-- > 0;) {
        Member *member = contents_member(contents, index);
        void *key = name_key(member->path, path_sample_length(member->path));
        const Member *last = g_hash_table_lookup(last_members, key);
        if (last)
            member->sample_end = last->sample_end;
        else
            g_hash_table_insert(last_members, key, member);
    }
}

bool contents_check(const Contents *contents, const Member *member, GError **error) {
    const Batches *batches = contents->body->batches;
    switch (member->flaw) {
    case FLAW_LINK:
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the entry is a link; pack the file itself, as with tar --dereference "
                    "--hard-dereference");
    case FLAW_SPECIAL:
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the entry is a device, pipe or socket; pack only files");
    case FLAW_ENCRYPTED:
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the entry is encrypted; pack it without a password");
    case FLAW_LONG_NAME:
        return fail(error, ERROR_BAD_REQUEST, "the name has over %d bytes; shorten it",
                    NAME_MAX_BYTES);
    default:
        return member->size <= batches->max_item_bytes ||
               fail(error, ERROR_BODY_TOO_LARGE,
                    "the item is larger than the limit of %zu bytes; send a smaller file, or "
                    "raise %s",
                    batches->max_item_bytes,
                    member->size > batches->options.max_body ? "max-body" : "host-memory");
    }
}

const uint8_t *contents_borrow(const Contents *contents, const Member *member) {
    return contents->body->is_pooled && !member->is_packed ? contents->body->data + member->place
                                                           : NULL;
}
