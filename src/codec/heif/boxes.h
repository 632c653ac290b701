/* The nested boxes (ISO 14496-12) that AVIF and HEIC files are made of. */
#pragma once

#include "codec/library.h"

typedef struct {
    char name[5];
    Encoded content;
} Box;

/* Takes a big-endian number of up to 8 bytes off the front. Past the end, it empties `unread` and
 * gives 0. */
uint64_t boxes_take_number(Encoded *unread, size_t bytes);
/* Past the end, it empties `unread`. */
void boxes_skip(Encoded *unread, uint64_t bytes);
/* Takes a full box's version and flags off the front. */
uint64_t boxes_take_version(Encoded *unread);
/* Takes a box off the front. False at the end, and for a box that is cut off. */
bool boxes_take(Encoded *unread, Box *box);
/* The content of the first box of that name, or nothing. */
Encoded boxes_find(Encoded boxes, const char *name);

/* The boxes within the file's meta box, and those that describe its items. */
Encoded boxes_meta(Encoded file);
Encoded boxes_item_entries(Encoded meta);
bool boxes_check_item_count(Encoded file, const char *format_name, GError **error);

/* In the form of ISO 21496-1, or in Apple's earlier one. */
bool boxes_have_gain_map(Encoded file);

/* How often the first track is played, by its edit list; 0 is for ever, as without one. */
int32_t boxes_count_plays(Encoded file);

/* A copy from the byte order mark on, or NULL. Writers disagree on what goes before it. */
GBytes *boxes_copy_exif(Encoded item);
