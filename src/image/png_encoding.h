/* PNG encoding as a step: how the filtered rows are divided, and how large the file can be. */
#pragma once

#include "image/image.h"

enum {
    /* What one thread codes. An odd number of words spreads a warp over all the banks. */
    PNG_STRIP_BYTES = 124,
    PNG_SEGMENT_STRIPS = 128,
    /* One deflate block with its own codes, in an IDAT chunk of its own. */
    PNG_SEGMENT_BYTES = PNG_SEGMENT_STRIPS * PNG_STRIP_BYTES,

    PNG_OPENING_BYTES = 33, /* the signature and IHDR */
    PNG_CLOSING_BYTES = 30, /* an IDAT that ends the zlib stream, and IEND */
    PNG_CHUNK_FRAME_BYTES = 12,
    PNG_ZLIB_HEADER_BYTES = 2,
    PNG_STORED_HEADER_BYTES = 5,
};

typedef struct {
    uint32_t pixel_bytes;
    uint32_t row_bytes; /* with the byte that names the filter */
    uint32_t filtered_bytes;
    uint32_t segment_count;
} PngEncoding;

/* A segment that coding would enlarge is stored. */
PORTABLE size_t png_largest_file(const PngEncoding *encoding) {
    return (size_t)encoding->segment_count * (PNG_CHUNK_FRAME_BYTES + PNG_STORED_HEADER_BYTES) +
           encoding->filtered_bytes + PNG_OPENING_BYTES + PNG_ZLIB_HEADER_BYTES + PNG_CLOSING_BYTES;
}
