#include "codec/bits.h"
#include "codec/file_buffer.h"
#include "codec/png/chunks.h"
#include "codec/png/deflate.h"
#include "codec/png/filters.h"
#include "codec/png/png.h"
#include "codec/shared_palette.h"

#include <zlib.h>

enum { IDAT_BYTES = 64 * 1024 };

typedef struct {
    int count, alpha_count;
    png_color colours[PALETTE_MAX_COLOURS];
    png_byte alphas[PALETTE_MAX_COLOURS];
} PngEntries;

static void escape(png_structp library, png_const_charp message) {
    fail(png_get_error_ptr(library), ERROR_UNENCODABLE,
         "the result cannot be written as PNG (%s); ask for another format", message);
    png_longjmp(library, 1);
}

static void write_bytes(png_structp library, png_bytep bytes, size_t count) {
    FileBuffer *output = png_get_io_ptr(library);
    if (count == 0)
        return;
    if (!file_buffer_reserve(output, count, png_get_error_ptr(library)))
        png_longjmp(library, 1);
    memcpy(output->data + output->size, bytes, count);
    output->size += count;
}

/* Without one, libpng would take the output for a FILE. */
static void flush_nothing(png_structp library G_GNUC_UNUSED) {}

static void set_effort(png_structp library, int32_t effort, bool is_packed) {
    png_set_compression_buffer_size(library, IDAT_BYTES);
    png_set_compression_level(library, MAX(effort, is_packed ? PNG_PACKED_LEVEL : 1));
    if (effort > 1 || is_packed)
        return;
    /* Trying every filter and searching for matches take most of the time, and gain little on a
     * photograph. */
    png_set_filter(library, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(library, Z_RLE);
}

/* An index beyond the palette, which only an input can have brought, stands for black. Returns the
 * bits of an index. */
static int32_t choose_entries(const Image *indices, const Palette *palette, PngEntries *entries) {
    uint8_t last = (uint8_t)(palette->count - 1);
    for (int32_t y = 0; y < indices->height; y++) {
        const uint8_t *row = image_row(indices, 0, y);
        for (int32_t x = 0; x < indices->width; x++)
            last = MAX(last, row[x]);
    }
    *entries = (PngEntries){.count = last + 1};
    for (uint32_t index = 0; index < palette->count; index++) {
        const uint32_t colour = palette->colours[index];
        entries->colours[index] =
            (png_color){(png_byte)colour_channel(colour, 0), (png_byte)colour_channel(colour, 1),
                        (png_byte)colour_channel(colour, 2)};
        entries->alphas[index] = (png_byte)colour_channel(colour, 3);
        if (entries->alphas[index] < UINT8_MAX)
            entries->alpha_count = (int)index + 1;
    }
    const int32_t bits = palette_bits((uint32_t)entries->count);
    return bits == 3 ? 4 : bits > 4 ? 8 : bits;
}

static void write_rows(png_structp library, const Image *source) {
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(library);
    png_set_packing(library);
    int passes = png_set_interlace_handling(library);
    for (int pass = 0; pass < passes; pass++) {
        for (int32_t y = 0; y < source->height; y++) {
            png_format_escape_if_interrupted(library);
            png_write_row(library, image_row(source, 0, y));
        }
    }
}

static bool write_picture(png_structp library, png_infop info, const Image *source,
                          const EncodeOptions *options, const FileBuffer *deflated_profile) {
    if (setjmp(png_jmpbuf(library)))
        return false;
    PngEntries entries;
    /* 0 for whole samples. */
    const int32_t packed_bits = options->palette
                                    ? choose_entries(source, options->palette, &entries)
                                    : options->packs_bits && image_is_bilevel(source);
    png_set_IHDR(library, info, (uint32_t)source->width, (uint32_t)source->height,
                 packed_bits ? packed_bits : 8 * bytes_of_type(source->type),
                 options->palette ? PNG_COLOR_TYPE_PALETTE : png_colour_type(source),
                 options->progressive ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (options->palette)
        png_set_PLTE(library, info, entries.colours, entries.count);
    if (options->palette && entries.alpha_count > 0)
        png_set_tRNS(library, info, entries.alphas, entries.alpha_count, NULL);
    set_effort(library, options->effort, packed_bits > 0);
    png_write_info_before_PLTE(library, info);
    png_format_write_metadata(library, &options->metadata, deflated_profile);
    png_write_info(library, info);
    if (png_deflate_suits(source, options))
        return png_deflate(source, packed_bits, options->effort, png_get_io_ptr(library),
                           png_get_error_ptr(library));
    write_rows(library, source);
    png_write_end(library, NULL);
    return true;
}

static GBytes *encode(const Image *source, const EncodeOptions *options, GError **error) {
    FileBuffer output = {0}, deflated_profile = {0};
    GBytes *result = NULL;
    png_structp library =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, error, escape, png_format_ignore_warning);
    png_infop info = png_create_info_struct(library);
    png_set_write_fn(library, &output, write_bytes, flush_nothing);
    if (!info)
        refuse_for_memory(FORMAT_PNG, error);
    else if (png_format_deflate_profile(&options->metadata, &deflated_profile, error) &&
             write_picture(library, info, source, options, &deflated_profile))
        result = file_buffer_steal(&output);
    png_destroy_write_struct(&library, &info);
    g_free(deflated_profile.data);
    g_free(output.data);
    return result;
}

GBytes *png_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    uint8_t shared_indices[PALETTE_MAX_COLOURS];
    if (!options->shared_palette ||
        !shared_palette_map(options->shared_palette, options->palette, shared_indices))
        return encode(source, options, error);
    Image mapped = *source;
    g_autofree uint8_t *indices = mapped.data = g_try_malloc0(image_bytes(source));
    if (!indices) {
        refuse_for_memory(FORMAT_PNG, error);
        return NULL;
    }
    for (int32_t y = 0; y < source->height; y++) {
        for (int32_t x = 0; x < source->width; x++)
            image_row(&mapped, 0, y)[x] = shared_indices[image_row(source, 0, y)[x]];
    }
    EncodeOptions shared = *options;
    shared.palette = options->shared_palette;
    return encode(&mapped, &shared, error);
}

size_t png_format_encoder_bytes(const Image *shape, const EncodeOptions *options) {
    size_t bytes = (options->shared_palette ? image_bytes(shape) : 0) +
                   png_format_streaming_bytes(shape->width) +
                   png_format_metadata_bytes(&options->metadata);
    if (png_deflate_suits(shape, options))
        return bytes + png_deflate_bytes(shape, options);
    /* Noise does not compress, and deflate and the chunks add well under a hundredth to it. */
    size_t filtered = (png_row_bytes(shape) + 2) * (size_t)shape->height;
    return bytes + filtered + filtered / 100;
}
