/* What a page of a TIFF says about itself, without decoding it. */
#include "codec/metadata/iptc.h"
#include "codec/tiff/imagej.h"
#include "codec/tiff/tiff.h"

enum {
    LIBRARY_BYTES = 1024 * 1024,
    BYTES_PER_COLUMN = 128, /* the runs of a fax, or the rows that libjpeg holds */
    BYTES_PER_OFFSET = 32,  /* the place and size of a strip or tile, in arrays that double */
    COPIES_OF_A_TAG = 3,
    COPIES_OF_A_BLOCK = 3, /* the coefficients of a JPEG, or a decoder's own picture */
};

/* The other decoders may hold a whole strip or tile, however little is asked of them. */
static bool has_small_state(uint16_t compression) {
    switch (compression) {
    case COMPRESSION_NONE:
    case COMPRESSION_CCITTRLE:
    case COMPRESSION_CCITTFAX3:
    case COMPRESSION_CCITTFAX4:
    case COMPRESSION_LZW:
    case COMPRESSION_PACKBITS:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return true;
    default:
        return false;
    }
}

/* RFC 8878, section 3.1.1.1. A single segment's window is its content, which is counted already. */
static size_t zstd_window_bytes(Encoded frame) {
    enum { DESCRIPTOR = 4, WINDOW = 5, SINGLE_SEGMENT = 0x20, LARGEST_EXPONENT = 17 };
    if (frame.size <= WINDOW || frame.data[DESCRIPTOR] & SINGLE_SEGMENT)
        return 0;
    const size_t base = (size_t)1024 << MIN(frame.data[WINDOW] >> 3, LARGEST_EXPONENT);
    return base + base / 8 * (frame.data[WINDOW] & 7);
}

/* A stream names its own window. For LZMA this is that of the highest level. */
static size_t window_bytes(const TiffPage *page) {
    const Encoded file = page->file.input;
    if (page->compression != COMPRESSION_ZSTD)
        return page->compression == COMPRESSION_LZMA ? (size_t)65 << 20 : 0;
    const uint64_t first = TIFFGetStrileOffset(page->file.library, 0);
    return zstd_window_bytes(encoded_after(file, MIN(first, file.size)));
}

static size_t decoder_bytes(const TiffPage *page) {
    TIFF *library = page->file.library;
    bool tiled = page->block == TIFF_BY_TILE;
    size_t offsets = tiled ? TIFFNumberOfTiles(library) : TIFFNumberOfStrips(library);
    size_t bytes = LIBRARY_BYTES + window_bytes(page) +
                   (size_t)page->block_width * BYTES_PER_COLUMN + offsets * BYTES_PER_OFFSET +
                   page->directory.tag_bytes * COPIES_OF_A_TAG +
                   page->block_bytes * (size_t)tiff_page_used_planes(page);
    if (!has_small_state(page->compression))
        bytes += COPIES_OF_A_BLOCK * (tiled ? page->block_bytes : TIFFStripSize64(library));
    if (page->colours == TIFF_RENDERED)
        bytes += (size_t)page->width * (size_t)page->block_height * sizeof(uint32_t);
    /* libtiff copies compressed bytes in order to reverse their bits. */
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetField(library, TIFFTAG_FILLORDER, &fill_order);
    return bytes + (fill_order == FILLORDER_MSB2LSB ? 0 : page->file.input.size);
}

/* Lasts as long as the page is open. Empty if the tag is absent. */
static Encoded bytes_tag(const TiffPage *page, uint32_t tag) {
    uint32_t size;
    const uint8_t *data;
    return TIFFGetField(page->file.library, tag, &size, &data) ? (Encoded){data, size}
                                                               : (Encoded){0};
}

static Resolution read_resolution(TIFF *library) {
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(library, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(library, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(library, TIFFTAG_RESOLUTIONUNIT, &unit);
    return resolution_from(x, y, unit);
}

/* Takes the numbers and the place from `header`, and replaces the rest. */
static bool describe_page(Encoded input, ImageHeader *header, GError **error) {
    g_auto(TiffPage) page = {0};
    if (!tiff_page_open(&page, input, header->place, error))
        return false;
    const bool has_bands =
        page.colours != TIFF_RENDERED && page.samples > tiff_page_used_samples(&page);
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(page.file.library, TIFFTAG_ORIENTATION, &orientation);
    bool is_grey = page.colours == TIFF_GREY || page.colours == TIFF_INVERTED_GREY;
    bool keeps_depth = page.colours != TIFF_PALETTE && page.colours != TIFF_RENDERED;
    *header = (ImageHeader){
        .format = FORMAT_TIFF,
        .width = page.width,
        .height = page.height,
        .channels = (is_grey ? 1 : 3) + (page.alpha_sample > 0),
        .type = page.has_floats                ? SAMPLE_F32
                : keeps_depth && page.bits > 8 ? SAMPLE_U16
                                               : SAMPLE_U8,
        .orientation = orientation,
        .bits = page.has_floats ? stored_precision(page.number) : page.bits,
        .has_palette = page.colours == TIFF_PALETTE && page.bits <= 8,
        .bands = has_bands ? page.samples : 0,
        .frames = header->frames,
        .has_profile = bytes_tag(&page, TIFFTAG_ICCPROFILE).size > 0,
        .decoder_bytes = decoder_bytes(&page),
        .page = header->page,
        .sequence = header->sequence,
        .place = header->place,
        .is_converted = page.colours == TIFF_CMYK,
        .resolution = read_resolution(page.file.library),
    };
    return true;
}

/* A slice that was saved alone may still have its stack's description, and is a plain page. */
static bool count_slices(Encoded input, ImageHeader *header, GError **error) {
    g_auto(TiffPage) page = {0};
    if (!tiff_page_open(&page, input, header->place, error))
        return false;
    const int32_t slices = imagej_count_slices(&page);
    if (header->frames > 1 || slices < 2 || !imagej_find_slice(&page, 1))
        return true;
    header->frames = slices;
    header->sequence = SEQUENCE_PACKED_STACK;
    return imagej_find_slice(&page, slices - 1) ||
           refuse_damaged(FORMAT_TIFF, "cut off before the end of its stack", error);
}

bool tiff_format_read_header(Encoded input, ImageHeader *header, GError **error) {
    *header = (ImageHeader){.sequence = SEQUENCE_DOCUMENT};
    return tiff_count_pages(input, &header->frames, &header->place, error) &&
           count_slices(input, header, error) && describe_page(input, header, error);
}

static bool turn_to(Encoded input, int32_t number, ImageHeader *header, GError **error) {
    for (; header->page < number; header->page++) {
        if (header->sequence != SEQUENCE_PACKED_STACK)
            header->place = tiff_next_page(input, header->place);
    }
    return describe_page(input, header, error);
}

static bool is_described_as_stack(Encoded input, const ImageHeader *header) {
    g_auto(TiffPage) page = {0};
    return tiff_page_open(&page, input, header->place, NULL) &&
           imagej_count_slices(&page) == header->frames;
}

static bool survey_pages(Encoded input, ImageHeader *all, GError **error) {
    ImageHeader page = *all;
    bool is_stack = is_described_as_stack(input, all);
    for (int32_t number = 0; number < all->frames; number++) {
        if (!turn_to(input, number, &page, error)) {
            g_prefix_error(error, "page %d: ", number);
            return false;
        }
        const Image shape = header_shape(&page, 1);
        const uint32_t pixels = (uint32_t)page.width * (uint32_t)page.height;
        all->total_pixels += pixels;
        all->largest_frame_pixels = MAX(all->largest_frame_pixels, pixels);
        all->largest_frame_bytes = MAX(all->largest_frame_bytes, image_bytes(&shape));
        all->decoder_bytes = MAX(all->decoder_bytes, page.decoder_bytes);
        is_stack &= headers_have_one_shape(&page, all);
    }
    if (is_stack)
        all->sequence = SEQUENCE_STACK;
    return true;
}

bool tiff_format_read_page(Encoded input, int32_t number, ImageHeader *header, GError **error) {
    if (number != ALL_FRAMES)
        return turn_to(input, number, header, error);
    return header->sequence != SEQUENCE_DOCUMENT || survey_pages(input, header, error);
}

/* Programs for microscopes and arrays describe the file's layout there, which the result lacks.
 */
static bool is_for_programs(const char *description) {
    static const char *const STARTS[] = {
        "ImageJ=", "SCIFIO=", "Aperio ", "shape=", "{\"", "<?xml", "<OME", "<MetaData"};
    for (size_t index = 0; index < G_N_ELEMENTS(STARTS); index++) {
        if (g_str_has_prefix(description, STARTS[index]))
            return true;
    }
    return false;
}

static void gather_xmp(const TiffPage *page, GBytes **xmp) {
    /* Reading a header has no memory for further copies of a bloated packet. */
    enum { MAX_XMP_BYTES = 1 << 20 };
    if (encoded_part(*xmp).size > MAX_XMP_BYTES)
        return;
    g_auto(Credits) credits = {0};
    iptc_read(bytes_tag(page, TIFFTAG_RICHTIFFIPTC), &credits);
    iptc_read_resources(bytes_tag(page, TIFFTAG_PHOTOSHOP), &credits);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        const uint16_t tag = CREDITS[kind].tiff_tag;
        const char *text = NULL;
        if (tag && !credits.texts[kind] && TIFFGetField(page->file.library, tag, &text) && text &&
            !is_for_programs(text))
            credits_add(&credits, kind, (Encoded){(const uint8_t *)text, strlen(text)});
    }
    credits_put_in_xmp(&credits, xmp);
}

void tiff_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    g_auto(TiffPage) page = {0};
    if (!tiff_page_open(&page, input, header->place, NULL))
        return;
    metadata->profile = encoded_copy(bytes_tag(&page, TIFFTAG_ICCPROFILE));
    metadata->xmp = encoded_copy(bytes_tag(&page, TIFFTAG_XMLPACKET));
    gather_xmp(&page, &metadata->xmp);
}
