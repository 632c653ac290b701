/* What the daemon and prismd-text say to each other: a TextSpec and the size_t of the room for
 * its image, then a TextReply, and so on for each further text. If the image fits that room, its
 * pixels follow the reply, without the padding of their rows. */
#pragma once

#include "image/image.h"
#include "sandbox/channel.h"

/* Changes with these types, so that a program of another version refuses. */
enum { TEXT_PROTOCOL_VERSION = 2 };

enum { TEXT_MAX_CHARACTERS = 2000, FONT_MAX_CHARACTERS = 80, UTF8_MAX_BYTES = 4 };
/* Cairo draws no more than 32,767 a side. */
enum { TEXT_MAX_SIDE = 16384, TEXT_MAX_PIXELS = 16 << 20, TEXT_MAX_SIZE = 2000 };

/* A line starts on the right in a script that runs from there. The order matters: from left to
 * right, each puts another half of the spare width before a line. */
typedef enum { TEXT_ALIGN_START, TEXT_ALIGN_LEFT, TEXT_ALIGN_CENTRE, TEXT_ALIGN_RIGHT } TextAlign;

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

/* All that decides the pixels. Its bytes are also the key of the cache. */
typedef struct {
    int32_t version;
    int32_t size;          /* of the font, in pixels; it shrinks until the text fits */
    int32_t width, height; /* of the box that it must fit */
    TextAlign align;
    uint8_t colour[4], background[4];
    int32_t string_bytes;
    char strings[]; /* the font and the text, each with its NUL */
} TextSpec;

/* One channel is the share of each pixel that the spec's colour covers. Four are straight RGBA, for
 * a text with a background or with glyphs that have colours of their own. */
typedef struct {
    int32_t width, height, channels; /* all 0 in a refusal */
    int32_t indent; /* from the left of the spec's box, where the alignment puts the image */
    char message[256];
} TextReply;

#pragma GCC diagnostic pop

/* What a reply comes to. */
typedef struct {
    Image image;
    int32_t indent;
} DrawnText;

static inline size_t text_spec_bytes(const TextSpec *spec) {
    return sizeof *spec + (size_t)spec->string_bytes;
}

static inline Rows text_rows(const Image *image) {
    return (Rows){image->data, (size_t)image->width * (size_t)image->channels, image->row_bytes,
                  (size_t)image->height};
}
