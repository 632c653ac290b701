#include "codec/heic/properties.h"

#include "codec/heif/boxes.h"

enum { HVCC_CHROMA_FORMAT = 16, MAX_DERIVATIONS = 4 };

typedef enum { STEP_NONE, STEP_CROP, STEP_TURN, STEP_MIRROR } FramingStep;

static void read_coding(Box box, HeicProperties *properties) {
    Encoded unread = box.content;
    if (g_str_equal(box.name, "hvcC") && unread.size > HVCC_CHROMA_FORMAT) {
        properties->grey = (unread.data[HVCC_CHROMA_FORMAT] & 3) == 0;
        properties->configuration = unread;
    }
    if (!g_str_equal(box.name, "colr"))
        return;
    boxes_take_number(&unread, 4);
    if (encoded_has(box.content, 0, "nclx", 4)) {
        properties->cicp.primaries = (int32_t)boxes_take_number(&unread, 2);
        properties->cicp.transfer = (int32_t)boxes_take_number(&unread, 2);
        properties->coding.matrix = (int32_t)boxes_take_number(&unread, 2);
        properties->coding.full_range = boxes_take_number(&unread, 1) >> 7;
        properties->has_coding = true;
    } else if (encoded_has(box.content, 0, "prof", 4) || encoded_has(box.content, 0, "rICC", 4)) {
        properties->profile = unread;
    }
}

static FramingFraction take_fraction(Encoded *unread) {
    int32_t numerator = (int32_t)boxes_take_number(unread, 4);
    return (FramingFraction){numerator, (int32_t)boxes_take_number(unread, 4)};
}

static FramingStep read_framing(Box box, HeicProperties *properties) {
    if (g_str_equal(box.name, "clap")) {
        properties->aperture.width = take_fraction(&box.content);
        properties->aperture.height = take_fraction(&box.content);
        properties->aperture.x_offset = take_fraction(&box.content);
        properties->aperture.y_offset = take_fraction(&box.content);
        return STEP_CROP;
    }
    if (g_str_equal(box.name, "irot")) {
        properties->quarter_turns = (int32_t)boxes_take_number(&box.content, 1);
        return STEP_TURN;
    }
    if (g_str_equal(box.name, "imir")) {
        bool sideways = boxes_take_number(&box.content, 1) & 1;
        properties->mirror = sideways ? FRAMING_LEFT_TO_RIGHT : FRAMING_TOP_TO_BOTTOM;
        return STEP_MIRROR;
    }
    return STEP_NONE;
}

/* Indices count from 1. */
static bool find_property(Encoded all, uint64_t index, Box *box) {
    while (index > 0 && boxes_take(&all, box)) {
        if (--index == 0)
            return true;
    }
    return false;
}

static void read_size(Encoded content, uint32_t *width, uint32_t *height) {
    boxes_take_version(&content);
    *width = (uint32_t)boxes_take_number(&content, 4);
    *height = (uint32_t)boxes_take_number(&content, 4);
}

static void read_item(Encoded all, const HeicItem *item, bool is_source,
                      HeicProperties *properties) {
    const size_t index_bytes = item->index_bytes;
    FramingStep last = STEP_NONE;
    for (Encoded indices = item->associations; indices.size > 0;) {
        /* The top bit marks a property as essential. */
        uint64_t index =
            boxes_take_number(&indices, index_bytes) & (index_bytes == 1 ? 0x7f : 0x7fff);
        Box box;
        if (!find_property(all, index, &box))
            continue;
        read_coding(box, properties);
        if (g_str_equal(box.name, "ispe"))
            read_size(box.content, is_source ? &properties->tile_width : &properties->width,
                      is_source ? &properties->tile_height : &properties->height);
        FramingStep step = read_framing(box, is_source ? &(HeicProperties){0} : properties);
        if (is_source)
            properties->has_framed_source |= step != STEP_NONE;
        else if (step != STEP_NONE && step <= last)
            properties->unusual_framing = true;
        last = MAX(last, step);
    }
}

HeicProperties heic_properties(Encoded meta, GHashTable *items, const HeicItem *item) {
    const HeicItem *chain[MAX_DERIVATIONS];
    size_t count = 0;
    HeicProperties properties = {.tiles = heic_item_is(item, "grid") ? item->source_count : 0};
    for (; item && count < MAX_DERIVATIONS; item = heic_source(items, item, 0))
        chain[count++] = item;
    /* A grid inherits from its tiles what it does not say itself. */
    const Encoded all = boxes_find(boxes_find(meta, "iprp"), "ipco");
    while (count-- > 0)
        read_item(all, chain[count], count > 0, &properties);
    return properties;
}
