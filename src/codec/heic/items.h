/* Lists a HEIC's items, and checks how they refer to each other, which libheif takes on trust. */
#pragma once

#include "codec/library.h"

/* What is missing or broken stays zero. Where a table has an item twice, the first entry stands. */
typedef struct {
    const char *type;     /* four letters */
    Encoded data;         /* its first extent, and those that adjoin it */
    bool is_whole;        /* that is all of it, in the clear */
    Encoded associations; /* the indices of its properties, of `index_bytes` each */
    size_t index_bytes;
    Encoded sources; /* the items that it is derived from, of `number_bytes` each */
    size_t number_bytes;
    uint32_t source_count;
} HeicItem;

/* From each item's number to its HeicItem, which points into the file. */
GHashTable *heic_list_items(Encoded file);

/* These three return NULL for an item that is missing. */
const HeicItem *heic_item(GHashTable *items, uint64_t number);
const HeicItem *heic_primary(GHashTable *items, Encoded meta);
const HeicItem *heic_source(GHashTable *items, const HeicItem *item, uint32_t index);

static inline bool heic_item_is(const HeicItem *item, const char *type) {
    return item && memcmp(item->type, type, 4) == 0;
}

/* Refuses a picture that is derived from a missing item, on which libheif aborts, and an overlay
 * with a layer that starts outside it, for which libheif copies stray memory. */
bool heic_check_items(Encoded file, GError **error);
