#include "codec/heic/items.h"

#include "codec/heif/boxes.h"

/* The construction methods of ISO 14496-12, 8.11.3. */
enum { IN_FILE, IN_META };
enum { OVERLAY_FILL_BYTES = 8 };

static HeicItem *take_item(GHashTable *items, Encoded *unread, size_t number_bytes) {
    return (HeicItem *)heic_item(items, boxes_take_number(unread, number_bytes));
}

static void add_entries(GHashTable *items, Encoded entries) {
    for (Box box; boxes_take(&entries, &box);) {
        const size_t item_bytes = boxes_take_version(&box.content) < 3 ? 2 : 4;
        void *number = GUINT_TO_POINTER(boxes_take_number(&box.content, item_bytes));
        const bool is_protected = boxes_take_number(&box.content, 2) != 0;
        const HeicItem item = {.type = (const char *)box.content.data, .is_whole = !is_protected};
        if (box.content.size >= 4 && !g_hash_table_contains(items, number))
            g_hash_table_insert(items, number, g_memdup2(&item, sizeof item));
    }
}

typedef struct {
    size_t index_bytes, offset_bytes, length_bytes;
} ExtentFields;

/* As far as they follow each other within `data`. Returns whether all do. */
static bool join_extents(Encoded table, uint64_t count, ExtentFields fields, Encoded data,
                         Encoded *joined) {
    for (uint64_t index = 0; index < count; index++) {
        Encoded rest = data;
        boxes_skip(&table, fields.index_bytes);
        boxes_skip(&rest, boxes_take_number(&table, fields.offset_bytes));
        const uint64_t length = boxes_take_number(&table, fields.length_bytes);
        if (index == 0)
            joined->data = rest.data;
        else if (rest.data != joined->data + joined->size)
            return false;
        joined->size += MIN(length, rest.size);
        if (length == 0 || length > rest.size)
            return false;
    }
    return true;
}

static void add_locations(GHashTable *items, Encoded file, Encoded meta) {
    const Encoded inner_data = boxes_find(meta, "idat");
    Encoded table = boxes_find(meta, "iloc");
    const uint64_t version = boxes_take_version(&table), sizes = boxes_take_number(&table, 2);
    const ExtentFields fields = {version > 0 ? sizes & 15 : 0, sizes >> 12, sizes >> 8 & 15};
    const size_t base_bytes = sizes >> 4 & 15;
    const size_t item_bytes = version < 2 ? 2 : 4;
    for (uint64_t left = boxes_take_number(&table, item_bytes); left > 0 && table.size > 0;
         left--) {
        HeicItem *item = take_item(items, &table, item_bytes);
        const uint64_t method = boxes_take_number(&table, version > 0 ? 2 : 0) & 15;
        const bool is_in_other_file = boxes_take_number(&table, 2) != 0;
        const uint64_t base = boxes_take_number(&table, base_bytes);
        const uint64_t extents = boxes_take_number(&table, 2);
        const Encoded extent = table;
        boxes_skip(&table,
                   extents * (fields.index_bytes + fields.offset_bytes + fields.length_bytes));
        if (!item || item->data.data || extents == 0 || method > IN_META)
            continue;
        Encoded data = method == IN_META ? inner_data : file;
        boxes_skip(&data, base);
        item->is_whole &=
            join_extents(extent, extents, fields, data, &item->data) && !is_in_other_file;
    }
}

static void add_associations(GHashTable *items, Encoded table) {
    const size_t item_bytes = boxes_take_number(&table, 1) == 0 ? 2 : 4;
    const size_t index_bytes = boxes_take_number(&table, 3) & 1 ? 2 : 1;
    for (uint64_t left = boxes_take_number(&table, 4); left > 0 && table.size > 0; left--) {
        HeicItem *item = take_item(items, &table, item_bytes);
        const size_t bytes = boxes_take_number(&table, 1) * index_bytes;
        if (item && item->index_bytes == 0) {
            item->associations = (Encoded){table.data, MIN(bytes, table.size)};
            item->index_bytes = index_bytes;
        }
        boxes_skip(&table, bytes);
    }
}

static void add_sources(GHashTable *items, Encoded references) {
    const size_t item_bytes = boxes_take_version(&references) == 0 ? 2 : 4;
    for (Box box; boxes_take(&references, &box);) {
        HeicItem *item = take_item(items, &box.content, item_bytes);
        if (item && item->number_bytes == 0 && g_str_equal(box.name, "dimg")) {
            item->source_count = (uint32_t)boxes_take_number(&box.content, 2);
            item->sources = box.content;
            item->number_bytes = item_bytes;
        }
    }
}

GHashTable *heic_list_items(Encoded file) {
    const Encoded meta = boxes_meta(file);
    GHashTable *items = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    add_entries(items, boxes_item_entries(meta));
    add_locations(items, file, meta);
    add_associations(items, boxes_find(boxes_find(meta, "iprp"), "ipma"));
    add_sources(items, boxes_find(meta, "iref"));
    return items;
}

const HeicItem *heic_item(GHashTable *items, uint64_t number) {
    return g_hash_table_lookup(items, GUINT_TO_POINTER(number));
}

const HeicItem *heic_primary(GHashTable *items, Encoded meta) {
    Encoded primary = boxes_find(meta, "pitm");
    const size_t item_bytes = boxes_take_version(&primary) == 0 ? 2 : 4;
    return take_item(items, &primary, item_bytes);
}

const HeicItem *heic_source(GHashTable *items, const HeicItem *item, uint32_t index) {
    Encoded sources = item->sources;
    boxes_skip(&sources, index * item->number_bytes);
    return index < item->source_count ? take_item(items, &sources, item->number_bytes) : NULL;
}

/* ISO 23008-12, 6.6.2.2. An offset is signed, so a negative one reads as a large one. */
static bool layers_start_inside(Encoded overlay, uint64_t layers) {
    const size_t bytes = boxes_take_number(&overlay, 2) & 1 ? 4 : 2;
    boxes_skip(&overlay, OVERLAY_FILL_BYTES);
    const uint64_t most = UINT64_C(1) << (8 * bytes - 1);
    const uint64_t width = boxes_take_number(&overlay, bytes);
    const uint64_t height = boxes_take_number(&overlay, bytes);
    if (overlay.size < layers * 2 * bytes)
        return false;
    for (; layers > 0; layers--) {
        const uint64_t x = boxes_take_number(&overlay, bytes);
        const uint64_t y = boxes_take_number(&overlay, bytes);
        if (x >= MIN(width, most) || y >= MIN(height, most))
            return false;
    }
    return true;
}

bool heic_check_items(Encoded file, GError **error) {
    g_autoptr(GHashTable) items = heic_list_items(file);
    Encoded references = boxes_find(boxes_meta(file), "iref");
    const size_t item_bytes = boxes_take_version(&references) == 0 ? 2 : 4;
    for (Box box; boxes_take(&references, &box);) {
        if (!g_str_equal(box.name, "dimg"))
            continue;
        const HeicItem *item = heic_item(items, boxes_take_number(&box.content, item_bytes));
        const uint64_t sources = boxes_take_number(&box.content, 2);
        for (uint64_t index = 0; index < sources; index++) {
            if (!heic_item(items, boxes_take_number(&box.content, item_bytes)))
                return refuse_damaged(FORMAT_HEIC, "a part of its picture is missing", error);
        }
        if (heic_item_is(item, "iovl") && !layers_start_inside(item->data, sources))
            return fail(error, ERROR_UNSUPPORTED_FORMAT,
                        "the HEIC is an overlay with a layer that starts outside it, which cannot "
                        "be read; convert the image to JPEG");
    }
    return true;
}
