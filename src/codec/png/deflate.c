#include "codec/png/deflate.h"

#include "codec/bits.h"
#include "codec/png/chunks.h"
#include "codec/png/filters.h"

#include <libdeflate.h>

enum { MAX_EFFORT = 9, DEFLATER_BYTES = 1 << 20 };

/* libdeflate's lowest levels miss long matches, which makes gradients and crisp text up to three
 * times as large. The smaller the differences, the longer the matches and the less a search costs.
 */
enum { SMOOTH_LEVEL = 4, FLAT_LEVEL = 6 };
/* The first that weighs each match against its literals, which are often cheaper in a picture. */
enum { WEIGHING_LEVEL = 10, WEIGHING_DEFLATER_BYTES = 10 << 20 };

typedef struct libdeflate_compressor Deflater;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deflater, libdeflate_free_compressor)

bool png_deflate_suits(const Image *shape, const EncodeOptions *options) {
    /* What each level does in about a second, on a photograph and a slow core. */
    static const size_t megabytes[MAX_EFFORT] = {96, 48, 40, 32, 24, 16, 8, 3, 2};
    const int32_t least = options->has_palette ? PNG_PACKED_LEVEL : 1;
    return !options->progressive &&
           png_filtered_bytes(shape) <= megabytes[CLAMP(options->effort, least, MAX_EFFORT) - 1]
                                            << 20;
}

static int choose_level(int32_t effort, uint64_t residue, size_t bytes) {
    if (effort == MAX_EFFORT)
        return WEIGHING_LEVEL;
    if (residue < bytes / 4)
        return CLAMP(effort, FLAT_LEVEL, MAX_EFFORT);
    return CLAMP(effort, residue < bytes ? SMOOTH_LEVEL : 1, MAX_EFFORT);
}

static size_t chunks_bound(const Image *shape) {
    return libdeflate_zlib_compress_bound(NULL, png_filtered_bytes(shape)) +
           2 * (size_t)PNG_CHUNK_FRAME_BYTES;
}

/* Returns the size. */
static size_t pack_rows(const Image *source, int32_t bits, uint8_t *packed) {
    const size_t row_bytes = 1 + (size_t)divide_up(source->width * bits, 8);
    for (int32_t y = 0; y < source->height; y++, packed += row_bytes) {
        packed[0] = 0; /* no filter */
        pack_samples(image_row(source, 0, y), source->width, bits, packed + 1);
    }
    return row_bytes * (size_t)source->height;
}

bool png_deflate(const Image *source, int32_t packed_bits, int32_t effort, FileBuffer *output,
                 GError **error) {
    size_t size = png_filtered_bytes(source);
    g_autofree uint8_t *filtered = g_try_malloc(size + PNG_FILTER_SLACK);
    if (!filtered)
        return refuse_for_memory(FORMAT_PNG, error);
    uint64_t residue = 0;
    if (packed_bits > 0) {
        size = pack_rows(source, packed_bits, filtered);
        effort = MAX(effort, PNG_PACKED_LEVEL);
    } else if (!png_filter(source, filtered, &residue, error)) {
        return false;
    }
    if (!file_buffer_reserve(output, chunks_bound(source), error))
        return false;
    g_autoptr(Deflater) deflater = libdeflate_alloc_compressor(choose_level(effort, residue, size));
    if (!deflater)
        return refuse_for_memory(FORMAT_PNG, error);
    uint8_t *body = output->data + output->size + PNG_CHUNK_HEAD_BYTES;
    size_t deflated = libdeflate_zlib_compress(deflater, filtered, size, body,
                                               libdeflate_zlib_compress_bound(NULL, size));
    output->size += png_chunk_frame(output->data + output->size, "IDAT", deflated);
    output->size += png_chunk_frame(output->data + output->size, "IEND", 0);
    return true;
}

size_t png_deflate_bytes(const Image *shape, const EncodeOptions *options) {
    return (options->effort == MAX_EFFORT ? WEIGHING_DEFLATER_BYTES : DEFLATER_BYTES) +
           png_filtered_bytes(shape) + PNG_FILTER_SLACK + chunks_bound(shape);
}
