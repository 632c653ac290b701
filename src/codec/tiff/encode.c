#include "codec/bits.h"
#include "codec/metadata/credits.h"
#include "codec/tiff/file.h"
#include "codec/tiff/layout.h"
#include "codec/tiff/tiff.h"

static bool refuse(const TiffFile *file, GError **error) {
    if (file->out_of_memory)
        return refuse_for_memory(FORMAT_TIFF, error);
    return fail(error, ERROR_UNENCODABLE,
                "the result cannot be written as TIFF (%s); ask for another format",
                file->complaint);
}

static bool set_bytes_tag(TIFF *library, uint32_t tag, GBytes *bytes) {
    const Encoded part = encoded_part(bytes);
    return part.size == 0 || TIFFSetField(library, tag, (uint32_t)part.size, part.data);
}

static bool set_resolution(TIFF *library, Resolution resolution) {
    return !resolution_is_known(resolution) ||
           (TIFFSetField(library, TIFFTAG_XRESOLUTION, resolution.x) &&
            TIFFSetField(library, TIFFTAG_YRESOLUTION, resolution.y) &&
            TIFFSetField(library, TIFFTAG_RESOLUTIONUNIT, resolution_unit(resolution)));
}

static bool set_credits(TIFF *library, const Metadata *metadata) {
    g_auto(Credits) credits = {0};
    credits_read(&credits, metadata);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        g_autofree char *text = CREDITS[kind].tiff_tag ? credits_join(&credits, kind) : NULL;
        if (text && !TIFFSetField(library, CREDITS[kind].tiff_tag, text))
            return false;
    }
    return true;
}

/* As fax software expects it: one strip, in which 0 is white. */
static bool set_group_4(TIFF *library, const Image *source) {
    return TIFFSetField(library, TIFFTAG_BITSPERSAMPLE, 1) &&
           TIFFSetField(library, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE) &&
           TIFFSetField(library, TIFFTAG_ROWSPERSTRIP, source->height) &&
           TIFFSetField(library, TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
}

/* Many programs cannot read the predictor for floats. */
static bool set_deflate(TIFF *library, const Image *source, int32_t effort) {
    return TIFFSetField(library, TIFFTAG_BITSPERSAMPLE, 8 * bytes_of_type(source->type)) &&
           TIFFSetField(library, TIFFTAG_PHOTOMETRIC,
                        source->channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           TIFFSetField(library, TIFFTAG_ROWSPERSTRIP, tiff_strip_rows(source)) &&
           TIFFSetField(library, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE) &&
           (source->type == SAMPLE_F32
                ? TIFFSetField(library, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP)
                : TIFFSetField(library, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)) &&
           TIFFSetField(library, TIFFTAG_ZIPQUALITY, MAX(effort, 1));
}

static bool set_tags(TIFF *library, const Image *source, const EncodeOptions *options,
                     bool is_bilevel) {
    static const uint16_t extra_samples[] = {EXTRASAMPLE_UNASSALPHA};
    return TIFFSetField(library, TIFFTAG_IMAGEWIDTH, source->width) &&
           TIFFSetField(library, TIFFTAG_IMAGELENGTH, source->height) &&
           TIFFSetField(library, TIFFTAG_SAMPLESPERPIXEL, source->channels) &&
           (!image_has_alpha(source) ||
            TIFFSetField(library, TIFFTAG_EXTRASAMPLES, 1, extra_samples)) &&
           TIFFSetField(library, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           (is_bilevel ? set_group_4(library, source)
                       : set_deflate(library, source, options->effort)) &&
           set_resolution(library, options->metadata.resolution) &&
           set_credits(library, &options->metadata) &&
           set_bytes_tag(library, TIFFTAG_ICCPROFILE, options->metadata.profile) &&
           set_bytes_tag(library, TIFFTAG_XMLPACKET, options->metadata.xmp);
}

static bool write_strips(const TiffFile *file, const Image *source, uint8_t *strip,
                         GError **error) {
    const size_t row_bytes = tiff_packed_row_bytes(source);
    const int32_t rows = tiff_strip_rows(source);
    for (int32_t top = 0; top < source->height; top += rows) {
        size_t size = 0;
        for (int32_t y = top; y < MIN(top + rows, source->height); y++, size += row_bytes)
            memcpy(strip + size, image_row(source, 0, y), row_bytes);
        if (TIFFWriteEncodedStrip(file->library, (uint32_t)(top / rows), strip, (tmsize_t)size) < 0)
            return refuse(file, error);
    }
    return TIFFWriteDirectory(file->library) || refuse(file, error);
}

static bool write_bits(const TiffFile *file, const Image *source, uint8_t *row, GError **error) {
    for (int32_t y = 0; y < source->height; y++) {
        pack_samples(image_row(source, 0, y), source->width, 1, row);
        for (int32_t byte = 0; byte < divide_up(source->width, 8); byte++)
            row[byte] ^= UINT8_MAX;
        if (TIFFWriteScanline(file->library, row, (uint32_t)y, 0) < 0)
            return refuse(file, error);
    }
    return TIFFWriteDirectory(file->library) || refuse(file, error);
}

GBytes *tiff_format_encode(const Image *source, const EncodeOptions *options, GError **error) {
    const size_t capacity = tiff_largest_file(source, options);
    const bool is_bilevel = options->packs_bits && image_is_bilevel(source);
    g_auto(TiffFile) file = {0};
    g_autofree uint8_t *strip = g_try_malloc(tiff_strip_bytes(source));
    file.out_of_memory = !strip || !file_buffer_reserve(&file.output, capacity, NULL);
    /* Fewer programs read BigTIFF, so it is kept for what 32-bit offsets may not reach. */
    if (file.out_of_memory || !tiff_file_open(&file, capacity > UINT32_MAX ? "w8" : "w") ||
        !set_tags(file.library, source, options, is_bilevel)) {
        refuse(&file, error);
        return NULL;
    }
    if (!(is_bilevel ? write_bits : write_strips)(&file, source, strip, error))
        return NULL;
    g_clear_pointer(&file.library, TIFFClose);
    return file_buffer_steal(&file.output);
}
