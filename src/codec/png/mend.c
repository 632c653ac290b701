#include "codec/png/mend.h"

#include "base/interruption.h"
#include "codec/png/chunks.h"

#include <png.h>

#define ZLIB_CONST
#include <zlib.h>

enum { ZLIB_HEADER_BYTES = 2, ADLER_BYTES = 4, PIECE_BYTES = 16 << 10 };

/* The file up to its picture data, and then the bodies of the first run of IDAT chunks as one. */
typedef struct {
    uint8_t *chunk;
    size_t bytes;
    bool has_wrong_crc, has_cut_chunk;
} Joined;

static bool join(Encoded file, uint8_t *copy, Joined *joined) {
    const uint8_t *end = file.data + file.size;
    PngChunk chunk = {0};
    for (bool is_whole = true; is_whole;) {
        const uint8_t *previous = chunk.name;
        is_whole = png_chunk_next(file, &chunk);
        if (chunk.name == previous || (joined->chunk && !png_chunk_is(&chunk, "IDAT")))
            break;
        if (!png_chunk_is(&chunk, "IDAT"))
            continue;
        if (!joined->chunk)
            joined->chunk = mempcpy(copy, file.data,
                                    (size_t)(chunk.body.data - file.data) - PNG_CHUNK_HEAD_BYTES);
        const size_t size = MIN(chunk.body.size, (size_t)(end - chunk.body.data));
        memcpy(joined->chunk + PNG_CHUNK_HEAD_BYTES + joined->bytes, chunk.body.data, size);
        joined->bytes += size;
        joined->has_cut_chunk = !is_whole;
        joined->has_wrong_crc |= is_whole && !png_chunk_is_intact(&chunk);
    }
    return joined->bytes > ZLIB_HEADER_BYTES && joined->bytes <= PNG_UINT_31_MAX - ADLER_BYTES;
}

/* Inflates into nothing, and moves `stream` past what it took. Returns zlib's status. */
static int sum_up(Encoded *stream, size_t most_bytes, uint32_t *adler) {
    z_stream inflater = {.next_in = stream->data, .avail_in = (uInt)stream->size};
    int status = inflateInit2(&inflater, -MAX_WBITS);
    *adler = 1;
    while (status == Z_OK && inflater.total_out <= most_bytes && !interrupted(NULL)) {
        uint8_t piece[PIECE_BYTES];
        inflater.next_out = piece;
        inflater.avail_out = sizeof piece;
        status = inflate(&inflater, Z_NO_FLUSH);
        *adler = (uint32_t)adler32(*adler, piece, PIECE_BYTES - inflater.avail_out);
    }
    *stream = encoded_after(*stream, inflater.total_in);
    inflateEnd(&inflater);
    return status;
}

static PngCondition mend_stream(Joined *joined, const Image *shape) {
    uint8_t *start = joined->chunk + PNG_CHUNK_HEAD_BYTES;
    Encoded rest = encoded_after((Encoded){start, joined->bytes}, ZLIB_HEADER_BYTES);
    uint32_t adler;
    /* Interlacing adds at most a filter's byte for each pixel. */
    const int status = sum_up(&rest, 2 * image_bytes(shape), &adler);
    if (status != Z_STREAM_END)
        return status == Z_BUF_ERROR && !joined->has_wrong_crc ? PNG_CUT_OFF : PNG_BEYOND_MENDING;
    const bool has_adler = rest.size >= ADLER_BYTES;
    const bool is_vouched_for = (has_adler && png_get_uint_32(rest.data) == adler) ||
                                !(joined->has_wrong_crc || joined->has_cut_chunk);
    joined->bytes -= rest.size;
    png_save_uint_32(start + joined->bytes, adler);
    joined->bytes += ADLER_BYTES;
    if (is_vouched_for)
        return PNG_WHOLE;
    return has_adler || joined->has_wrong_crc ? PNG_BEYOND_MENDING : PNG_CUT_OFF;
}

PngCondition png_mend(Encoded file, const Image *shape, GBytes **mended) {
    g_autofree uint8_t *copy = g_try_malloc(file.size + ADLER_BYTES + PNG_CHUNK_FRAME_BYTES);
    Joined joined = {0};
    if (!copy || !join(file, copy, &joined))
        return PNG_BEYOND_MENDING;
    const PngCondition condition = mend_stream(&joined, shape);
    if (condition != PNG_BEYOND_MENDING) {
        const size_t size =
            (size_t)(joined.chunk - copy) + png_chunk_frame(joined.chunk, "IDAT", joined.bytes);
        *mended = g_bytes_new_take(g_steal_pointer(&copy), size);
    }
    return condition;
}
