/* GIF's variant of LZW (GIF89a, appendix F), between indices and blocks of up to 255 bytes. */
#pragma once

#include "codec/file_buffer.h"
#include "codec/library.h"

/* No code stands for more than 4,096 pixels in 12 bits. */
enum { LZW_MAX_PIXELS_PER_BYTE = 4096 * 8 / 12 + 1 };

typedef struct {
    uint8_t *memory; /* for g_free */
    const uint8_t *indices;
    size_t count; /* fewer than were wanted if the data is cut off or garbled */
} LzwPicture;

/* Fails only for lack of memory, or if it is interrupted. `wanted` is at most 65,535 squared. */
bool lzw_decode(Encoded blocks, int32_t root_bits, size_t wanted, LzwPicture *picture,
                GError **error);
size_t lzw_decoder_bytes(Encoded blocks, size_t wanted);

/* Appends the blocks, with the empty one. Each index is written as its entry in `roots`, of at most
 * `root_bits`, from 2 to 8. */
bool lzw_encode(const Image *indices, const uint8_t *roots, int32_t root_bits, FileBuffer *output,
                GError **error);
size_t lzw_largest_size(const Image *indices);
