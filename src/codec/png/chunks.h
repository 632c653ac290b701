/* The chunks of a PNG file, without libpng: it would inflate the profile unasked, and reaches a
 * chunk at the end only by decoding the picture. */
#pragma once

#include "codec/codec.h"
#include "image/png_encoding.h"

/* Of the iTXt chunk that holds XMP. */
#define PNG_XMP_KEYWORD "XML:com.adobe.xmp"

/* A chunk is its length and its name, then its body and a checksum of the last two. */
enum { PNG_CHUNK_HEAD_BYTES = 8 };
/* Pixels per unit across and down, and whether the unit is the metre. */
enum { PNG_PHYS_BYTES = 9 };

typedef struct {
    const uint8_t *name; /* four letters, inside the file */
    Encoded body;
} PngChunk;

/* Advances `chunk`, which starts zeroed. False at the file's end, or at a chunk that is cut off,
 * whose body then has the size that it claims. */
bool png_chunk_next(Encoded file, PngChunk *chunk);
bool png_chunk_is(const PngChunk *chunk, const char *name);
static inline const uint8_t *png_chunk_start(const PngChunk *chunk) {
    return chunk->body.data - PNG_CHUNK_HEAD_BYTES;
}
/* Whether its checksum is right. */
bool png_chunk_is_intact(const PngChunk *chunk);

/* The body of the first such chunk before the picture; NULL unless it is sound and of this size. */
const uint8_t *png_chunk_find(Encoded file, const char *name, size_t size);

/* Completes a chunk whose body lies PNG_CHUNK_HEAD_BYTES after `start`, and returns its size. */
size_t png_chunk_frame(uint8_t *start, const char *name, size_t body_bytes);
/* What IHDR calls these channels. */
int png_colour_type(const Image *shape);
