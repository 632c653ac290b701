#include "codec/heic/gain_map.h"

#include "codec/heic/items.h"
#include "codec/heif/boxes.h"

enum { HEADER_BYTES = 8, COUNT_BYTES = 2 };

static uint8_t *put_number(uint8_t *to, uint64_t number, size_t bytes) {
    while (bytes-- > 0)
        *to++ = (uint8_t)(number >> 8 * bytes);
    return to;
}

static uint8_t *put_header(uint8_t *start, const uint8_t *end, const char *name) {
    return mempcpy(put_number(start, (uint64_t)(end - start), 4), name, 4);
}

/* ISO 14496-12, 8.11.12. Returns the end of what it wrote, which is never longer than the box. */
static uint8_t *copy_reference(Box box, size_t item_bytes, GHashTable *items, uint8_t *start) {
    const uint64_t from = boxes_take_number(&box.content, item_bytes);
    uint64_t left = boxes_take_number(&box.content, COUNT_BYTES), kept = 0;
    if (box.content.size < item_bytes || heic_item_is(heic_item(items, from), "tmap"))
        return start;
    uint8_t *end = start + HEADER_BYTES + item_bytes + COUNT_BYTES;
    for (; left > 0 && box.content.size >= item_bytes; left--) {
        const uint64_t target = boxes_take_number(&box.content, item_bytes);
        if (!heic_item_is(heic_item(items, target), "tmap")) {
            end = put_number(end, target, item_bytes);
            kept++;
        }
    }
    put_number(put_number(put_header(start, end, box.name), from, item_bytes), kept, COUNT_BYTES);
    return kept > 0 ? end : start;
}

static gboolean is_tone_mapped(void *number G_GNUC_UNUSED, void *item, void *data G_GNUC_UNUSED) {
    return heic_item_is(item, "tmap");
}

GBytes *heic_hide_gain_maps(Encoded file) {
    const Encoded content = boxes_find(boxes_meta(file), "iref");
    g_autoptr(GHashTable) items = heic_list_items(file);
    Encoded references = content;
    const size_t item_bytes = boxes_take_version(&references) == 0 ? 2 : 4;
    if (references.size == 0 || !g_hash_table_find(items, is_tone_mapped, NULL) ||
        memcmp(content.data - 4, "iref", 4) != 0) /* its size has 64 bits */
        return NULL;
    g_autofree uint8_t *copy = g_memdup2(file.data, file.size);
    uint8_t *start = copy + (content.data - file.data) - HEADER_BYTES;
    uint8_t *end = copy + (references.data - file.data), *old_end = end + references.size;
    for (Box box; boxes_take(&references, &box);)
        end = copy_reference(box, item_bytes, items, end);
    if (references.size > 0 || old_end - end < HEADER_BYTES)
        return NULL;
    /* A free box fills the gap, since the items' data is found by its offset in the file. */
    put_header(start, end, "iref");
    put_header(end, old_end, "free");
    return g_bytes_new_take(g_steal_pointer(&copy), file.size);
}
