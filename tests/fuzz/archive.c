/* A libFuzzer target for the body of a batch: a tar or a zip, compressed or not. Each member that
 * is listed has a path that stays inside a folder, and is then read into memory of its size. */
#include "batch/contents_reader.h"
#include "tests/fuzz/text.h"

enum { MAX_BATCH_BYTES = 1 << 20, MAX_ITEM_BYTES = 64 << 10, MEMORY_BYTES = 4 << 20 };

static void check_names(const Member *member) {
    g_assert(g_utf8_validate(member->name, -1, NULL) && g_utf8_validate(member->path, -1, NULL));
    g_autofree char *framed = g_strconcat("/", member->path, "/", NULL);
    g_assert(!strstr(framed, "//") && !strstr(framed, "/../"));
}

/* Returns false if the members after this one cannot be read. */
static bool read_member(Contents *contents, const Member *member) {
    g_autoptr(GError) error = NULL;
    if (!contents_check(contents, member, &error)) {
        check_verdict(false, error);
        return true;
    }
    g_assert(member->is_packed || member->place + member->size <= contents->body->size);
    g_autofree uint8_t *bytes = g_malloc(MAX(member->size, 1));
    const bool is_read = contents_read(contents, member, bytes, &error);
    check_verdict(is_read, error);
    return is_read || error->code == ERROR_DAMAGED_IMAGE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Budget memory = {.limit = MEMORY_BYTES};
    Batches batches = {.options = {.max_batch = MAX_BATCH_BYTES, .max_body = MAX_ITEM_BYTES},
                       .bodies = &memory,
                       .kept.limit = MEMORY_BYTES,
                       .max_item_bytes = MAX_ITEM_BYTES};
    Spool body = {.batches = &batches, .data = (uint8_t *)data, .size = size};
    const atomic_bool abandoned = false;
    Contents contents = {.body = &body, .abandoned = &abandoned};
    g_autoptr(GError) error = NULL;
    bool is_sound = contents_open(&contents, NULL, &error) && contents_unpack(&contents, &error);
    check_verdict(is_sound, error);
    g_assert(contents.total_bytes <= MAX_BATCH_BYTES);
    if (is_sound)
        contents_find_samples(&contents);
    for (uint32_t index = 0; is_sound && index < contents.members->len; index++) {
        const Member *member = contents_member(&contents, index);
        check_names(member);
        g_assert(member->sample_end >= index && member->sample_end < contents.members->len);
        is_sound = read_member(&contents, member);
    }
    contents_clear(&contents);
    g_assert(memory.used == 0);
    return 0;
}
