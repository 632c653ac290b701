#include "base/interruption.h"
#include "codec/metadata/exif.h"
#include "codec/png/animation.h"
#include "codec/png/chunks.h"
#include "codec/png/colour.h"
#include "codec/png/inflate.h"
#include "codec/png/mend.h"
#include "codec/png/png.h"

typedef struct {
    png_structp library;
    png_infop info;
    Encoded unread;
    bool has_read_a_row;
} PngReader;

static void reader_clear(PngReader *reader) {
    png_destroy_read_struct(&reader->library, &reader->info, NULL);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PngReader, reader_clear)

static void escape(png_structp library, png_const_charp message) {
    refuse_damaged(FORMAT_PNG, message, png_get_error_ptr(library));
    png_longjmp(library, 1);
}

static void read_bytes(png_structp library, png_bytep bytes, size_t count) {
    Encoded *unread = png_get_io_ptr(library);
    if (count > unread->size)
        png_error(library, "cut off before the end of its picture");
    memcpy(bytes, unread->data, count);
    unread->data += count;
    unread->size -= count;
}

/* Reads up to the picture data. */
static bool reader_open(PngReader *reader, Encoded input, GError **error) {
    reader->unread = input;
    reader->library =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, escape, png_format_ignore_warning);
    reader->info = png_create_info_struct(reader->library);
    if (!reader->info)
        return refuse_for_memory(FORMAT_PNG, error);
    if (setjmp(png_jmpbuf(reader->library)))
        return false;
    png_set_read_fn(reader->library, &reader->unread, read_bytes);
    /* Every ancillary chunk but tRNS is skipped: not stored, inflated or checked, however long. */
    png_set_keep_unknown_chunks(reader->library, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_crc_action(reader->library, PNG_CRC_DEFAULT, PNG_CRC_QUIET_USE);
    png_set_chunk_malloc_max(reader->library, 0);
    /* libpng's own limit would call a large image damaged. */
    png_set_user_limits(reader->library, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(reader->library, reader->info);
    return true;
}

static Resolution read_resolution(Encoded input) {
    const uint8_t *body = png_chunk_find(input, "pHYs", PNG_PHYS_BYTES);
    if (!body || body[8] >= PNG_RESOLUTION_LAST)
        return (Resolution){0};
    return resolution_from(png_get_uint_32(body), png_get_uint_32(body + 4),
                           body[8] == PNG_RESOLUTION_METER ? UNIT_METRE : UNIT_NONE);
}

static void note_chunks(Encoded input, ImageHeader *header) {
    const PngColour colour = png_read_colour(input);
    header->has_profile = colour_space_needs_profile(&colour.space, header->channels);
    header->is_hdr = colour.space.to_light != NULL;
    Encoded exif = {0};
    for (PngChunk chunk = {0}; png_chunk_next(input, &chunk);) {
        if (png_chunk_is(&chunk, "iCCP"))
            header->has_profile |= !colour.outranks_profile;
        else if (png_chunk_is(&chunk, "eXIf") && exif.size == 0)
            exif = chunk.body;
    }
    const ExifFacts facts = exif_facts(exif);
    header->orientation = facts.orientation;
    header->resolution = resolution_prefer(read_resolution(input), facts.resolution);
}

static bool check_chunk_count(Encoded input, GError **error) {
    PngChunk chunk = {0};
    for (int32_t count = 0; png_chunk_next(input, &chunk); count++) {
        if (count == CODEC_MAX_CHUNKS)
            return fail(error, ERROR_IMAGE_TOO_LARGE,
                        "the PNG is over the limit of %d chunks; save it again", CODEC_MAX_CHUNKS);
    }
    return true;
}

bool png_format_read_header(Encoded input, ImageHeader *header, GError **error) {
    enum { FIRST_CHUNK_NAME = 12 };
    if (encoded_has(input, FIRST_CHUNK_NAME, "CgBI", 4))
        return fail(
            error, ERROR_UNSUPPORTED_FORMAT,
            "Apple's CgBI variant of PNG is not supported; convert the image to standard PNG");
    g_auto(PngReader) reader = {0};
    if (!check_chunk_count(input, error) || !reader_open(&reader, input, error))
        return false;
    uint32_t width = png_get_image_width(reader.library, reader.info);
    uint32_t height = png_get_image_height(reader.library, reader.info);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the PNG is %ux%u, over the limit of %d pixels a side; reduce or split it",
                    width, height, IMAGE_MAX_SIDE);
    int type = png_get_color_type(reader.library, reader.info);
    bool has_alpha =
        (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(reader.library, reader.info, PNG_INFO_tRNS);
    *header = (ImageHeader){
        .format = FORMAT_PNG,
        .width = (int32_t)width,
        .height = (int32_t)height,
        .channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha,
        .type = png_get_bit_depth(reader.library, reader.info) == 16 ? 2 : 1,
        .orientation = 1,
        .bits = png_get_bit_depth(reader.library, reader.info),
        .has_palette = type == PNG_COLOR_TYPE_PALETTE,
        .frames = 1,
        .decoder_bytes = png_format_streaming_bytes((int32_t)width),
    };
    Image shape = header_shape(header, 1);
    const size_t inflating = png_inflate_bytes(input, &shape), mending = input.size;
    header->decoder_bytes += MAX(inflating, mending);
    note_chunks(input, header);
    png_count_frames(input, header);
    return true;
}

bool png_format_read_samples(Encoded input, PngSamples *samples) {
    g_auto(PngReader) reader = {0};
    if (!reader_open(&reader, input, NULL))
        return false;
    *samples = (PngSamples){.depth = png_get_bit_depth(reader.library, reader.info),
                            .channels = png_get_channels(reader.library, reader.info),
                            .is_interlaced = png_get_interlace_type(reader.library, reader.info)};
    const int type = png_get_color_type(reader.library, reader.info);
    png_bytep alphas = NULL;
    png_color_16p key = NULL;
    png_colorp colours = NULL;
    int alpha_count = 0;
    png_get_tRNS(reader.library, reader.info, &alphas, &alpha_count, &key);
    if (type == PNG_COLOR_TYPE_PALETTE)
        png_get_PLTE(reader.library, reader.info, &colours, &samples->palette_entries);
    else if (key && type == PNG_COLOR_TYPE_RGB)
        memcpy(samples->key, (uint16_t[]){key->red, key->green, key->blue}, sizeof samples->key);
    else if (key)
        samples->key[0] = key->gray;
    for (int32_t index = 0; colours && index < samples->palette_entries; index++) {
        const uint8_t entry[] = {colours[index].red, colours[index].green, colours[index].blue,
                                 index < alpha_count ? alphas[index] : UINT8_MAX};
        memcpy(samples->palette[index], entry, sizeof entry);
    }
    return type != PNG_COLOR_TYPE_PALETTE || colours;
}

bool png_format_read_palette(Encoded input, Palette *palette) {
    PngSamples samples;
    if (!png_format_read_samples(input, &samples) || samples.palette_entries == 0)
        return false;
    *palette = (Palette){.count = (uint32_t)samples.palette_entries, .is_exact = true};
    memcpy(palette->colours, samples.palette, sizeof palette->colours);
    for (uint32_t index = 0; index < palette->count; index++)
        palette->colours[index] = GUINT32_FROM_LE(palette->colours[index]);
    return true;
}

/* Never calls png_read_end: nothing after the picture data can harm the picture. */
static void read_rows(PngReader *reader, const Image *target, bool may_end_early) {
    const bool has_palette =
        png_get_color_type(reader->library, reader->info) == PNG_COLOR_TYPE_PALETTE;
    if (has_palette && target->channels == 1)
        png_set_packing(reader->library); /* the indices are asked for */
    else
        png_set_expand(reader->library);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(reader->library);
    int passes = png_set_interlace_handling(reader->library);
    png_read_update_info(reader->library, reader->info);
    if (png_get_channels(reader->library, reader->info) != target->channels)
        png_error(reader->library, "its transparency does not fit its colour type");
    for (int pass = 0; pass < passes; pass++) {
        for (int32_t y = 0; y < target->height; y++) {
            png_format_escape_if_interrupted(reader->library);
            /* As a "display row", each pixel of an early pass also fills those still to come. */
            uint8_t *row = image_row(target, 0, y);
            png_read_row(reader->library, may_end_early ? NULL : row, may_end_early ? row : NULL);
            reader->has_read_a_row = true;
        }
    }
}

static bool read_picture(PngReader *reader, const Image *target, bool may_end_early) {
    if (setjmp(png_jmpbuf(reader->library)))
        return false;
    read_rows(reader, target, may_end_early);
    return true;
}

bool png_format_decode_by_rows(Encoded input, const Image *target, GError **error) {
    g_auto(PngReader) reader = {0};
    return reader_open(&reader, input, error) && read_picture(&reader, target, false);
}

/* What is missing is transparent, or else grey as in a JPEG. False if not one row is there. */
static bool decode_what_is_there(Encoded input, const Image *target) {
    memset(target->data, image_has_alpha(target) ? 0 : 0x80, image_bytes(target));
    g_auto(PngReader) reader = {0};
    if (reader_open(&reader, input, NULL))
        read_picture(&reader, target, true);
    return reader.has_read_a_row;
}

static bool decode_mended(Encoded input, bool allows_partial, const Image *target) {
    g_autoptr(GBytes) mended = NULL;
    const PngCondition condition = png_mend(input, target, &mended);
    if (condition == PNG_WHOLE && png_format_decode_by_rows(encoded_part(mended), target, NULL))
        return true;
    return mended && allows_partial && decode_what_is_there(encoded_part(mended), target);
}

bool png_format_decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                       const Image *target, GError **error) {
    if (header->page > 0)
        return play_to_page(png_format_play, input, header, target, error);
    PngInflation outcome = png_inflate(input, target, error);
    if (outcome != PNG_LEFT_TO_LIBPNG)
        return outcome == PNG_INFLATED;
    g_autoptr(GError) refusal = NULL;
    if (png_format_decode_by_rows(input, target, &refusal))
        return true;
    if (refusal->code != ERROR_DAMAGED_IMAGE)
        return fail_with(error, refusal);
    const bool decoded = decode_mended(input, header->allows_partial, target);
    return !interrupted(error) && (decoded || fail_with(error, refusal));
}
