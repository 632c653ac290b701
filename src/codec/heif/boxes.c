#include "codec/heif/boxes.h"

#include "codec/metadata/exif.h"

/* The libraries' time grows with the square of the items. The largest picture has 1,024 tiles of
 * the usual size, and as many again for its alpha or its gain map. */
enum { MAX_ITEMS = 4096 };
enum { NAME_BYTES = 4 };
enum { SIZE_IS_THE_REST = 0, SIZE_FOLLOWS = 1 };

uint64_t boxes_take_number(Encoded *unread, size_t bytes) {
    if (bytes > unread->size) {
        unread->size = 0;
        return 0;
    }
    uint64_t number = 0;
    for (; bytes > 0; bytes--, unread->size--)
        number = number << 8 | *unread->data++;
    return number;
}

void boxes_skip(Encoded *unread, uint64_t bytes) {
    *unread = bytes < unread->size ? encoded_after(*unread, bytes) : (Encoded){0};
}

uint64_t boxes_take_version(Encoded *unread) {
    return boxes_take_number(unread, 4) >> 24;
}

bool boxes_take(Encoded *unread, Box *box) {
    Encoded rest = *unread;
    uint64_t size = boxes_take_number(&rest, 4);
    if (rest.size < NAME_BYTES)
        return false;
    *box = (Box){0};
    for (size_t index = 0; index < NAME_BYTES; index++)
        box->name[index] = (char)boxes_take_number(&rest, 1);
    if (size == SIZE_FOLLOWS)
        size = boxes_take_number(&rest, 8);
    else if (size == SIZE_IS_THE_REST)
        size = unread->size;
    size_t header_bytes = unread->size - rest.size;
    if (size < header_bytes || size > unread->size)
        return false;
    box->content = (Encoded){rest.data, size - header_bytes};
    *unread = (Encoded){unread->data + size, unread->size - size};
    return true;
}

Encoded boxes_find(Encoded boxes, const char *name) {
    for (Box box; boxes_take(&boxes, &box);) {
        if (g_str_equal(box.name, name))
            return box.content;
    }
    return (Encoded){0};
}

static size_t count_boxes(Encoded boxes) {
    size_t count = 0;
    for (Box box; boxes_take(&boxes, &box);)
        count++;
    return count;
}

Encoded boxes_item_entries(Encoded meta) {
    Encoded entries = boxes_find(meta, "iinf");
    boxes_skip(&entries, boxes_take_version(&entries) == 0 ? 2 : 4);
    return entries;
}

Encoded boxes_meta(Encoded file) {
    Encoded meta = boxes_find(file, "meta");
    boxes_take_version(&meta);
    return meta;
}

bool boxes_check_item_count(Encoded file, const char *format_name, GError **error) {
    return count_boxes(boxes_item_entries(boxes_meta(file))) <= MAX_ITEMS ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "the %s is over the limit of %d tiles and other items; save it again", format_name,
                MAX_ITEMS);
}

bool boxes_have_gain_map(Encoded file) {
    static const char AUXILIARY_KIND[] = ":aux:hdrgainmap";
    const Encoded meta = boxes_meta(file);
    Box box;
    for (Encoded entries = boxes_item_entries(meta); boxes_take(&entries, &box);) {
        /* The item's number and its protection come before its type. */
        const size_t type = boxes_take_version(&box.content) < 3 ? 4 : 6;
        if (encoded_has(box.content, type, "tmap", NAME_BYTES))
            return true;
    }
    for (Encoded all = boxes_find(boxes_find(meta, "iprp"), "ipco"); boxes_take(&all, &box);) {
        if (g_str_equal(box.name, "auxC") &&
            memmem(box.content.data, box.content.size, AUXILIARY_KIND, strlen(AUXILIARY_KIND)))
            return true;
    }
    return false;
}

/* ISO 14496-12, sections 8.3.2 and 8.6.6. */
int32_t boxes_count_plays(Encoded file) {
    const Encoded track = boxes_find(boxes_find(file, "moov"), "trak");
    Encoded edits = boxes_find(boxes_find(track, "edts"), "elst"),
            header = boxes_find(track, "tkhd");
    if (edits.size == 0)
        return 0;
    const uint64_t version_and_flags = boxes_take_number(&edits, 4);
    if (version_and_flags % 2 == 0)
        return 1;
    boxes_skip(&edits, 4);
    const uint64_t once = boxes_take_number(&edits, version_and_flags >> 24 ? 8 : 4);
    const size_t word_bytes = boxes_take_version(&header) ? 8 : 4;
    boxes_skip(&header, 2 * word_bytes + 8);
    const uint64_t whole = boxes_take_number(&header, word_bytes);
    const bool is_endless = whole == UINT64_MAX >> (64 - 8 * word_bytes);
    return is_endless || once == 0 || whole == 0 || whole / once >= INT32_MAX
               ? 0
               : (int32_t)((whole - 1) / once + 1);
}

GBytes *boxes_copy_exif(Encoded item) {
    for (size_t offset = 0; offset < item.size; offset++) {
        if (exif_starts_at(item, offset))
            return g_bytes_new(item.data + offset, item.size - offset);
    }
    return NULL;
}
