#include "codec/tiff/imagej.h"
#include "codec/tiff/pixels.h"
#include "codec/tiff/tiff.h"

/* Some decoders report damage and then claim success. */
static bool check_read(const TiffPage *page, bool succeeded, GError **error) {
    return (succeeded && !*page->file.complaint) || tiff_file_refuse(&page->file, error);
}

/* A Group 3 fax finds its way again at the next line, and noise on the wire spoils a few in most.
 * Fax machines reject a page from about a tenth. */
static void excuse_bad_line(TiffPage *page) {
    enum { LINES_PER_BAD_LINE = 10 };
    if (page->compression == COMPRESSION_CCITTFAX3 && page->block == TIFF_BY_ROW &&
        *page->file.complaint && ++page->bad_lines <= page->height / LINES_PER_BAD_LINE)
        page->file.complaint[0] = '\0';
}

static bool read_plane(TiffPage *page, uint32_t x, uint32_t y, uint16_t plane, uint8_t *buffer) {
    TIFF *library = page->file.library;
    tmsize_t size = (tmsize_t)page->block_bytes;
    if (page->slice.data) {
        memcpy(buffer, page->slice.data + y * page->block_bytes, page->block_bytes);
        if (page->bits == 16 && TIFFIsByteSwapped(library))
            TIFFSwabArrayOfShort((uint16_t *)buffer, size / 2);
        page->number.is_swapped = page->bits > 16 && TIFFIsByteSwapped(library);
        return true;
    }
    switch (page->block) {
    case TIFF_BY_ROW:
        return TIFFReadScanline(library, buffer, y, plane) > 0;
    case TIFF_BY_STRIP:
        return TIFFReadEncodedStrip(library, TIFFComputeStrip(library, y, plane), buffer, size) > 0;
    default:
        return TIFFReadEncodedTile(library, TIFFComputeTile(library, x, y, 0, plane), buffer,
                                   size) > 0;
    }
}

static bool decode_block(TiffPage *page, int32_t left, int32_t top, uint8_t *buffer,
                         const Image *target, GError **error) {
    for (int32_t used = 0; used < tiff_page_used_planes(page); used++) {
        uint16_t plane = (uint16_t)tiff_page_sample_place(page, used);
        uint8_t *samples = buffer + (size_t)used * page->block_bytes;
        bool succeeded = read_plane(page, (uint32_t)left, (uint32_t)top, plane, samples);
        if (succeeded)
            excuse_bad_line(page);
        if (!check_read(page, succeeded, error))
            return false;
    }
    int32_t width = MIN(page->block_width, page->width - left);
    int32_t height = MIN(page->block_height, page->height - top);
    size_t indent = (size_t)left * (size_t)(target->channels * bytes_of_type(target->type));
    for (int32_t y = 0; y < height; y++)
        tiff_pixels_convert(page, buffer + (size_t)y * page->block_row_bytes, width, target,
                            image_row(target, 0, top + y) + indent);
    return true;
}

/* Zeroed, in case a decoder leaves some of it unwritten. */
static void *allocate(size_t count, size_t bytes, GError **error) {
    void *memory = g_try_malloc0_n(count, bytes);
    if (!memory)
        refuse_for_memory(FORMAT_TIFF, error);
    return memory;
}

static bool decode_blocks(TiffPage *page, const Image *target, GError **error) {
    g_autofree uint8_t *buffer =
        allocate((size_t)tiff_page_used_planes(page), page->block_bytes, error);
    if (!buffer)
        return false;
    for (int32_t top = 0; top < page->height; top += page->block_height) {
        for (int32_t left = 0; left < page->width; left += page->block_width) {
            if (!decode_block(page, left, top, buffer, target, error))
                return false;
        }
    }
    return true;
}

static void unpack_rendered_row(const uint32_t *packed, int32_t width, uint8_t *pixels) {
    for (int32_t x = 0; x < width; x++) {
        *pixels++ = (uint8_t)TIFFGetR(packed[x]);
        *pixels++ = (uint8_t)TIFFGetG(packed[x]);
        *pixels++ = (uint8_t)TIFFGetB(packed[x]);
    }
}

static bool render_bands(const TiffPage *page, TIFFRGBAImage *renderer, const Image *target,
                         GError **error) {
    size_t width = (size_t)page->width;
    g_autofree uint32_t *band = allocate(width * (size_t)page->block_height, sizeof *band, error);
    if (!band)
        return false;
    for (int32_t top = 0; top < page->height; top += page->block_height) {
        int32_t height = MIN(page->block_height, page->height - top);
        renderer->row_offset = top;
        bool succeeded = TIFFRGBAImageGet(renderer, band, (uint32_t)width, (uint32_t)height);
        if (!check_read(page, succeeded, error))
            return false;
        for (int32_t y = 0; y < height; y++)
            unpack_rendered_row(band + (size_t)y * width, page->width,
                                image_row(target, 0, top + y));
    }
    return true;
}

static bool render(const TiffPage *page, const Image *target, GError **error) {
    char reason[TIFF_REASON_BYTES];
    TIFFRGBAImage renderer;
    if (!TIFFRGBAImageBegin(&renderer, page->file.library, true, reason))
        return tiff_file_refuse(&page->file, error);
    /* Leaves the rows as they are stored. */
    renderer.req_orientation = renderer.orientation;
    bool rendered = render_bands(page, &renderer, target, error);
    TIFFRGBAImageEnd(&renderer);
    return rendered;
}

/* Unless it is stated, Photoshop and ICC mean D50, and libvips and ImageMagick D65. */
static const float *white_of_lab(const TiffPage *page) {
    static const float D50[] = {0.3457f, 0.3585f}, D65[] = {0.3127f, 0.329f};
    TIFF *library = page->file.library;
    const float *stated;
    uint32_t size;
    const void *data;
    if (TIFFGetField(library, TIFFTAG_WHITEPOINT, &stated) && stated[0] > 0 && stated[1] > 0)
        return stated;
    return page->colours == TIFF_ICC_LAB ||
                   TIFFGetField(library, TIFFTAG_PHOTOSHOP, &size, &data) ||
                   TIFFGetField(library, TIFFTAG_ICCPROFILE, &size, &data)
               ? D50
               : D65;
}

bool tiff_format_decode(Encoded input, const ImageHeader *header, int32_t reduction G_GNUC_UNUSED,
                        const Image *target, GError **error) {
    g_auto(TiffPage) page = {0};
    if (!tiff_page_open(&page, input, header->place, error))
        return false;
    if (header->sequence == SEQUENCE_PACKED_STACK && !imagej_find_slice(&page, header->page))
        return tiff_file_refuse(&page.file, error);
    if (header->picked_band > 0)
        tiff_page_pick_band(&page, header->picked_band - 1);
    if (page.colours == TIFF_CMYK) {
        g_auto(Metadata) metadata = {0};
        tiff_format_read_metadata(input, header, &metadata);
        page.inks = profile_find(metadata.profile, MODEL_CMYK);
    }
    if (page.colours == TIFF_CIE_LAB || page.colours == TIFF_ICC_LAB) {
        page.lab = lab_converter_new(page.bits, page.colours == TIFF_CIE_LAB, white_of_lab(&page));
        if (!page.lab)
            return refuse_for_memory(FORMAT_TIFF, error);
    }
    return page.colours == TIFF_RENDERED ? render(&page, target, error)
                                         : decode_blocks(&page, target, error);
}
