/* The chunks of a PNG file, without libpng: it would inflate the profile unasked, and reaches a
 * chunk at the end only by decoding the picture. */
#pragma once

#include "codec/codec.h"

/* Of the iTXt chunk that holds XMP. */
#define PNG_XMP_KEYWORD "XML:com.adobe.xmp"

typedef struct {
    const uint8_t *name; /* four letters, inside the file */
    Encoded body;
} PngChunk;

/* Advances `chunk`, which starts zeroed. False at the file's end, or at a chunk that is cut off. */
bool png_chunk_next(Encoded file, PngChunk *chunk);
bool png_chunk_is(const PngChunk *chunk, const char *name);
/* Whether its checksum is right. */
bool png_chunk_is_intact(const PngChunk *chunk);
