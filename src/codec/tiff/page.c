#include "codec/tiff/page.h"

/* Tiles come in multiples of 16, so one that covers the largest image is a little larger. */
enum { MAX_TILE_SIDE = IMAGE_MAX_SIDE + 1 };
enum { DNG_LINEAR_RAW = 34892 };

/* `fallback` is for the tags to which libtiff gives no default. */
static uint16_t short_tag(const TiffPage *page, uint32_t tag, uint16_t fallback) {
    uint16_t value;
    return TIFFGetFieldDefaulted(page->file.library, tag, &value) ? value : fallback;
}

static uint32_t long_tag(const TiffPage *page, uint32_t tag) {
    uint32_t value;
    return TIFFGetFieldDefaulted(page->file.library, tag, &value) ? value : 0;
}

static bool refuse_kind(const char *kind, GError **error) {
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "a TIFF with %s is not supported; save it as grey or RGB, in unsigned integers of "
                "8 or 16 bits or in 32-bit floats",
                kind);
}

/* A camera's raw file is a TIFF whose only page is a thumbnail, with the picture beneath it, or
 * holds the sensor's own samples. */
static bool check_not_raw(const TiffPage *page, GError **error) {
    uint16_t count;
    uint64_t *offsets;
    const uint16_t photometric = short_tag(page, TIFFTAG_PHOTOMETRIC, 0);
    if (photometric == PHOTOMETRIC_CFA || photometric == DNG_LINEAR_RAW ||
        ((long_tag(page, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) &&
         TIFFGetField(page->file.library, TIFFTAG_SUBIFD, &count, &offsets)))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the TIFF is a camera's raw file; develop it to JPEG or plain TIFF first");
    return true;
}

static bool read_size(TiffPage *page, GError **error) {
    uint32_t width = long_tag(page, TIFFTAG_IMAGEWIDTH);
    uint32_t height = long_tag(page, TIFFTAG_IMAGELENGTH);
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the TIFF is %ux%u, over the limit of %d pixels a side; reduce or split it",
                    width, height, IMAGE_MAX_SIDE);
    page->width = (int32_t)width;
    page->height = (int32_t)height;
    return (width > 0 && height > 0) || refuse_damaged(FORMAT_TIFF, "it has no pixels", error);
}

static bool read_compression(TiffPage *page, GError **error) {
    page->compression = short_tag(page, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(page->compression))
        return true;
    const TIFFCodec *known = TIFFFindCODEC(page->compression);
    const char *name = page->compression == COMPRESSION_JP2000 ? "JPEG 2000" : "unknown";
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "TIFF compression %d (%s) is not supported; save it with Deflate or LZW",
                page->compression, known ? known->name : name);
}

static bool read_samples(TiffPage *page, GError **error) {
    page->bits = short_tag(page, TIFFTAG_BITSPERSAMPLE, 1);
    page->samples = short_tag(page, TIFFTAG_SAMPLESPERPIXEL, 1);
    page->planar =
        page->samples > 1 && short_tag(page, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    uint16_t format = short_tag(page, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    const uint16_t photometric = short_tag(page, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (is_unsigned && page->bits >= 1 && page->bits <= 16)
        return true;
    const bool is_float = format == SAMPLEFORMAT_IEEEFP;
    const bool is_whole_word =
        page->bits == 16 || page->bits == 32 || page->bits == 64 || (page->bits == 8 && !is_float);
    page->number = (StoredNumber){is_unsigned ? STORED_UNSIGNED
                                  : is_float  ? STORED_FLOAT
                                              : STORED_SIGNED,
                                  page->bits / 8, false};
    page->has_floats = is_whole_word && (is_unsigned || is_float || format == SAMPLEFORMAT_INT);
    if (page->has_floats &&
        (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB))
        return true;
    const char *name = is_unsigned                     ? "unsigned"
                       : format == SAMPLEFORMAT_INT    ? "signed"
                       : format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                                                       : "complex";
    g_autofree char *kind = g_strdup_printf("%d-bit %s samples%s", page->bits, name,
                                            page->has_floats ? " that are not grey or RGB" : "");
    return refuse_kind(kind, error);
}

static bool read_palette(TiffPage *page, GError **error) {
    const uint16_t **palette = page->palette;
    if (!TIFFGetField(page->file.library, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return refuse_damaged(FORMAT_TIFF, "its palette is missing", error);
    /* Some writers put 8-bit levels into the 16-bit entries. */
    for (int32_t index = 0; index < 1 << page->bits; index++) {
        if ((palette[0][index] | palette[1][index] | palette[2][index]) > UINT8_MAX)
            page->palette_shift = 8;
    }
    return true;
}

static bool check_renderable(const TiffPage *page, GError **error) {
    char reason[TIFF_REASON_BYTES];
    TIFFRGBAImage renderer;
    if (!TIFFRGBAImageBegin(&renderer, page->file.library, true, reason))
        return refuse_kind("this layout of YCbCr samples", error);
    TIFFRGBAImageEnd(&renderer);
    return true;
}

static uint16_t likely_photometric(const TiffPage *page) {
    return page->samples >= 3 ? PHOTOMETRIC_RGB
           : page->bits == 1  ? PHOTOMETRIC_MINISWHITE
                              : PHOTOMETRIC_MINISBLACK;
}

static bool set_colours(TiffPage *page, TiffColours colours, int32_t samples, GError **error) {
    page->colours = colours;
    page->colour_samples = samples;
    return page->samples >= samples ||
           refuse_damaged(FORMAT_TIFF, "too few samples for its colours", error);
}

static bool read_colours(TiffPage *page, GError **error) {
    uint16_t photometric = short_tag(page, TIFFTAG_PHOTOMETRIC, likely_photometric(page));
    switch (photometric) {
    case PHOTOMETRIC_MINISBLACK:
        return set_colours(page, TIFF_GREY, 1, error);
    case PHOTOMETRIC_MINISWHITE:
        return set_colours(page, TIFF_INVERTED_GREY, 1, error);
    case PHOTOMETRIC_PALETTE:
        return set_colours(page, TIFF_PALETTE, 1, error) && read_palette(page, error);
    case PHOTOMETRIC_RGB:
        return set_colours(page, TIFF_RGB, 3, error);
    case PHOTOMETRIC_SEPARATED:
        if (page->samples < 4 || short_tag(page, TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK)
            return refuse_kind("inks other than CMYK", error);
        return set_colours(page, TIFF_CMYK, 4, error);
    case PHOTOMETRIC_YCBCR:
        if (page->samples == 1)
            return set_colours(page, TIFF_GREY, 1, error);
        if (page->compression == COMPRESSION_JPEG && !page->planar &&
            TIFFSetField(page->file.library, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
            return set_colours(page, TIFF_RGB, 3, error);
        return set_colours(page, TIFF_RENDERED, 3, error) && check_renderable(page, error);
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        if (page->samples < 3 || (page->bits != 8 && page->bits != 16))
            return refuse_kind("Lab colour other than three samples of 8 or 16 bits", error);
        return set_colours(page, photometric == PHOTOMETRIC_CIELAB ? TIFF_CIE_LAB : TIFF_ICC_LAB, 3,
                           error);
    default: {
        g_autofree char *kind = g_strdup_printf("photometric interpretation %d", photometric);
        return refuse_kind(kind, error);
    }
    }
}

static void find_alpha(TiffPage *page) {
    if (page->colours == TIFF_RENDERED)
        return;
    /* OpenCV, among others, writes RGBA without saying what the fourth sample is. */
    if (!page->directory.describes_extra_samples && page->samples == page->colour_samples + 1) {
        page->alpha_sample = page->colour_samples;
        return;
    }
    uint16_t count = 0;
    const uint16_t *meanings = NULL;
    TIFFGetField(page->file.library, TIFFTAG_EXTRASAMPLES, &count, &meanings);
    for (int32_t index = 0; index < count && !page->alpha_sample; index++) {
        int32_t place = page->samples - count + index;
        if (place >= page->colour_samples && meanings[index] != EXTRASAMPLE_UNSPECIFIED) {
            page->alpha_sample = place;
            page->premultiplied = meanings[index] == EXTRASAMPLE_ASSOCALPHA;
        }
    }
}

/* A strip may be the whole image, whereas rows take little memory. */
static bool can_stream_rows(const TiffPage *page) {
    return !page->planar && page->colours != TIFF_RENDERED &&
           page->compression != COMPRESSION_JBIG && page->compression != COMPRESSION_OJPEG;
}

static bool read_blocks(TiffPage *page, GError **error) {
    TIFF *library = page->file.library;
    if (TIFFIsTiled(library)) {
        uint32_t width = long_tag(page, TIFFTAG_TILEWIDTH);
        uint32_t height = long_tag(page, TIFFTAG_TILELENGTH);
        if (width > MAX_TILE_SIDE || height > MAX_TILE_SIDE)
            return fail(error, ERROR_IMAGE_TOO_LARGE,
                        "the TIFF's tiles are %ux%u, over the limit of %d pixels a side; save it "
                        "with smaller tiles",
                        width, height, MAX_TILE_SIDE);
        page->block = TIFF_BY_TILE;
        page->block_width = (int32_t)width;
        page->block_height = (int32_t)height;
        page->block_row_bytes = TIFFTileRowSize64(library);
        page->block_bytes = TIFFTileSize64(library);
    } else {
        uint32_t rows = MIN(long_tag(page, TIFFTAG_ROWSPERSTRIP), (uint32_t)page->height);
        bool streams = can_stream_rows(page);
        page->block = streams ? TIFF_BY_ROW : TIFF_BY_STRIP;
        page->block_width = page->width;
        page->block_height = streams ? 1 : (int32_t)rows;
        page->block_row_bytes = TIFFScanlineSize64(library);
        page->block_bytes = streams ? page->block_row_bytes : TIFFStripSize64(library);
    }
    if (page->block_width == 0 || page->block_height == 0 || page->block_bytes == 0)
        return refuse_damaged(FORMAT_TIFF, "its strips or tiles have no size", error);
    return long_tag(page, TIFFTAG_TILEDEPTH) <= 1 || refuse_kind("three-dimensional tiles", error);
}

void tiff_page_pick_band(TiffPage *page, int32_t band) {
    page->colours = TIFF_GREY;
    page->colour_samples = 1;
    page->first_sample = MIN(band, page->samples - 1);
    page->alpha_sample = 0;
    page->premultiplied = false;
}

bool tiff_page_open(TiffPage *page, Encoded input, uint64_t place, GError **error) {
    if (!tiff_directory_read(input, place, &page->directory, error))
        return false;
    page->file.input = input;
    /* h: no directory yet; c: strips as they are; O: their offsets only when they are needed. */
    if (!tiff_file_open(&page->file, "rhcO") ||
        !TIFFSetSubDirectory(page->file.library, page->directory.offset))
        return tiff_file_refuse(&page->file, error);
    if (!check_not_raw(page, error) || !read_size(page, error) || !read_compression(page, error) ||
        !read_samples(page, error) || !read_colours(page, error) || !read_blocks(page, error))
        return false;
    find_alpha(page);
    /* So far libtiff has complained only of tags that it can do without. */
    page->file.complaint[0] = '\0';
    return true;
}
