#include "codec/png_chunks.h"

#include <libdeflate.h>
#include <png.h>

/* A chunk is its length, its name, its body and a checksum of the last two. */
enum { SIGNATURE_BYTES = 8, LENGTH_BYTES = 4, NAME_BYTES = 4, CHECKSUM_BYTES = 4 };
enum { OVERHEAD_BYTES = LENGTH_BYTES + NAME_BYTES + CHECKSUM_BYTES };

bool png_chunk_next(Encoded file, PngChunk *chunk) {
    size_t offset = SIGNATURE_BYTES;
    if (chunk->name)
        offset = (size_t)(chunk->body.data - file.data) + chunk->body.size + CHECKSUM_BYTES;
    if (file.size < offset + OVERHEAD_BYTES)
        return false;
    const uint8_t *start = file.data + offset;
    chunk->name = start + LENGTH_BYTES;
    chunk->body = (Encoded){chunk->name + NAME_BYTES, png_get_uint_32(start)};
    return chunk->body.size <= file.size - offset - OVERHEAD_BYTES && !png_chunk_is(chunk, "IEND");
}

bool png_chunk_is(const PngChunk *chunk, const char *name) {
    return memcmp(chunk->name, name, NAME_BYTES) == 0;
}

bool png_chunk_is_intact(const PngChunk *chunk) {
    const uint8_t *checksum = chunk->body.data + chunk->body.size;
    return libdeflate_crc32(0, chunk->name, NAME_BYTES + chunk->body.size) ==
           png_get_uint_32(checksum);
}
