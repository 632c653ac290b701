/* Writes a PNG's picture data in one call of libdeflate. */
#pragma once

#include "codec/codec.h"
#include "codec/file_buffer.h"

/* Indices and bits are not filtered, so all their gain comes from the search for matches. */
enum { PNG_PACKED_LEVEL = 7 };

/* False for interlacing, and where the call would run too long: nothing can interrupt it. */
bool png_deflate_suits(const Image *shape, const EncodeOptions *options);
/* Appends the IDAT and IEND chunks. `packed_bits` is 0 for whole samples. */
bool png_deflate(const Image *source, int32_t packed_bits, int32_t effort, FileBuffer *output,
                 GError **error);
/* What that allocates beside two rows, at most. */
size_t png_deflate_bytes(const Image *shape, const EncodeOptions *options);
