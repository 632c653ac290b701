/* A libFuzzer target for the project's own reading of PNG, and of the metadata in PNG and JPEG.
 * Whatever png_inflate does not hand back, libpng must decode to the same pixels. */
#include "codec/metadata/metadata.h"
#include "codec/png/chunks.h"
#include "codec/png/filters.h"
#include "codec/png/inflate.h"
#include "codec/png/png.h"

#include <libdeflate.h>

enum { MAX_PIXELS = 1 << 16, MAX_MADE_WIDTH = 40, IHDR_BYTES = 13 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libdeflate takes a few streams that zlib does not, such as those that understate their window.
 * Their checksum still vouches for the rows. */
static bool is_strictness_of_zlib(const GError *error) {
    return strstr(error->message, "IDAT: invalid") || strstr(error->message, "IDAT: too many");
}

static void compare_decoders(Encoded file, const ImageHeader *header) {
    Image ours = header_shape(header, 1), theirs = ours;
    g_autofree uint8_t *our_pixels = ours.data = g_malloc(image_bytes(&ours));
    g_autofree uint8_t *their_pixels = theirs.data = g_malloc(image_bytes(&theirs));
    if (png_inflate(file, &ours, NULL) != PNG_INFLATED)
        return;
    g_autoptr(GError) error = NULL;
    if (!png_format_decode_by_rows(file, &theirs, &error)) {
        if (!is_strictness_of_zlib(error))
            g_error("only libpng refuses: %s", error->message);
        return;
    }
    for (int32_t y = 0; y < ours.height; y++)
        if (memcmp(image_row(&ours, 0, y), image_row(&theirs, 0, y), png_row_bytes(&ours)) != 0)
            g_error("libpng disagrees in row %d", y);
}

/* Whatever is decoded strictly is decoded alike when it may be cut off. */
static void compare_partial(Encoded file, ImageHeader header) {
    Image strict = header_shape(&header, 1), lenient = strict;
    g_autofree uint8_t *strict_pixels = strict.data = g_malloc(image_bytes(&strict));
    g_autofree uint8_t *lenient_pixels = lenient.data = g_malloc(image_bytes(&lenient));
    const bool is_whole = codec_decode(file, &header, 1, &strict, NULL);
    header.allows_partial = true;
    const bool has_some = codec_decode(file, &header, 1, &lenient, NULL);
    g_assert(has_some || !is_whole);
    for (int32_t y = 0; is_whole && y < strict.height; y++)
        g_assert(memcmp(image_row(&strict, 0, y), image_row(&lenient, 0, y),
                        png_row_bytes(&strict)) == 0);
}

static void read_file(Encoded file) {
    ImageHeader header;
    const Format format = format_by_content(file);
    g_auto(Metadata) metadata = {0};
    if ((format != FORMAT_PNG && format != FORMAT_JPEG) ||
        !codec_probe(format, file, 0, READ_METADATA, &header, &metadata, NULL))
        return;
    codec_for(format)->gather_xmp(file, true, &metadata.xmp);
    metadata_drop_stale(&metadata, true);
    if ((int64_t)header.width * header.height > MAX_PIXELS)
        return;
    compare_partial(file, header);
    if (header.format == FORMAT_PNG)
        compare_decoders(file, &header);
}

/* Few mutations would get past the chunks' checksums. */
static void read_with_checksums_mended(Encoded input) {
    g_autofree uint8_t *copy = g_memdup2(input.data, input.size);
    for (PngChunk chunk = {0}; png_chunk_next(input, &chunk);)
        png_chunk_frame(copy + (chunk.body.data - input.data) - PNG_CHUNK_HEAD_BYTES,
                        (const char *)chunk.name, chunk.body.size);
    read_file((Encoded){copy, input.size});
}

/* Fewer still would get past zlib's, so the input also serves as the rows of a sound file. */
static void read_as_rows(Encoded input) {
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    static struct libdeflate_compressor *storer;
    if (!storer)
        storer = libdeflate_alloc_compressor(0);
    Image shape = image_interleaved((int32_t)(1 + input.size % MAX_MADE_WIDTH), 1,
                                    (int32_t)(1 + input.size / MAX_MADE_WIDTH % 4), SAMPLE_U8);
    size_t pitch = png_filtered_bytes(&shape), height = input.size / pitch;
    if (height == 0)
        return;
    g_autofree uint8_t *rows = g_memdup2(input.data, input.size);
    for (size_t y = 0; y < height; y++)
        rows[y * pitch] %= PNG_FILTER_VALUE_LAST;

    size_t bound = libdeflate_zlib_compress_bound(storer, input.size);
    g_autofree uint8_t *file =
        g_malloc0(sizeof signature + IHDR_BYTES + bound + 2 * PNG_CHUNK_FRAME_BYTES);
    uint8_t *end = mempcpy(file, signature, sizeof signature), *fields = end + PNG_CHUNK_HEAD_BYTES;
    png_save_uint_32(fields, (uint32_t)shape.width);
    png_save_uint_32(fields + 4, (uint32_t)height);
    fields[8] = 8;
    fields[9] = (uint8_t)png_colour_type(&shape);
    end += png_chunk_frame(end, "IHDR", IHDR_BYTES);
    size_t stored =
        libdeflate_zlib_compress(storer, rows, height * pitch, end + PNG_CHUNK_HEAD_BYTES, bound);
    end += png_chunk_frame(end, "IDAT", stored);
    read_file((Encoded){file, (size_t)(end - file)});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Encoded input = {data, size};
    read_file(input);
    if (format_by_content(input) == FORMAT_PNG)
        read_with_checksums_mended(input);
    read_as_rows(input);
    return 0;
}
