#include "codec/png/chunks.h"

#include <libdeflate.h>
#include <png.h>

enum { SIGNATURE_BYTES = 8, LENGTH_BYTES = 4, NAME_BYTES = 4, CHECKSUM_BYTES = 4 };

bool png_chunk_next(Encoded file, PngChunk *chunk) {
    size_t offset = SIGNATURE_BYTES;
    if (chunk->name)
        offset = (size_t)(chunk->body.data - file.data) + chunk->body.size + CHECKSUM_BYTES;
    if (file.size < offset + PNG_CHUNK_HEAD_BYTES)
        return false;
    const uint8_t *start = file.data + offset;
    chunk->name = start + LENGTH_BYTES;
    chunk->body = (Encoded){chunk->name + NAME_BYTES, png_get_uint_32(start)};
    return chunk->body.size + PNG_CHUNK_FRAME_BYTES <= file.size - offset &&
           !png_chunk_is(chunk, "IEND");
}

bool png_chunk_is(const PngChunk *chunk, const char *name) {
    return memcmp(chunk->name, name, NAME_BYTES) == 0;
}

bool png_chunk_is_intact(const PngChunk *chunk) {
    const uint8_t *checksum = chunk->body.data + chunk->body.size;
    return libdeflate_crc32(0, chunk->name, NAME_BYTES + chunk->body.size) ==
           png_get_uint_32(checksum);
}

const uint8_t *png_chunk_find(Encoded file, const char *name, size_t size) {
    for (PngChunk chunk = {0}; png_chunk_next(file, &chunk) && !png_chunk_is(&chunk, "IDAT");) {
        if (png_chunk_is(&chunk, name))
            return chunk.body.size == size && png_chunk_is_intact(&chunk) ? chunk.body.data : NULL;
    }
    return NULL;
}

size_t png_chunk_frame(uint8_t *start, const char *name, size_t body_bytes) {
    png_save_uint_32(start, (uint32_t)body_bytes);
    memcpy(start + LENGTH_BYTES, name, NAME_BYTES);
    png_save_uint_32(start + PNG_CHUNK_HEAD_BYTES + body_bytes,
                     libdeflate_crc32(0, start + LENGTH_BYTES, NAME_BYTES + body_bytes));
    return body_bytes + PNG_CHUNK_FRAME_BYTES;
}

int png_colour_type(const Image *shape) {
    return (shape->channels >= 3 ? PNG_COLOR_MASK_COLOR : 0) |
           (image_has_alpha(shape) ? PNG_COLOR_MASK_ALPHA : 0);
}
