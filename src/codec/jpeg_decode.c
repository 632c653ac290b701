#include "codec/jpeg.h"
#include "codec/jpeg_reader.h"

enum { MAX_SCANS = 256, MARKER_FIRST_SEGMENT = 0xc0, MARKER_SOS = 0xda };

static bool marker_has_length(uint8_t marker) {
    return marker >= MARKER_FIRST_SEGMENT && marker != 0xff &&
           (marker < JPEG_RST0 || marker > JPEG_EOI);
}

/* Each scan costs a pass over the whole image however short it is, so they are counted before any
 * is decoded. `source` stands at the data of the first. */
static bool has_too_many_scans(const struct jpeg_source_mgr *source) {
    const uint8_t *next = source->next_input_byte;
    const uint8_t *end = next + source->bytes_in_buffer;
    int32_t scans = 1;
    while (scans <= MAX_SCANS && end - next > 3) {
        next = memchr(next, 0xff, (size_t)(end - next - 3));
        if (!next || next[1] == JPEG_EOI)
            break;
        scans += next[1] == MARKER_SOS;
        ptrdiff_t step = marker_has_length(next[1]) ? 2 + (next[2] << 8 | next[3]) : 1;
        next += MIN(step, end - next);
    }
    return scans > MAX_SCANS;
}

/* A file that is cut between two scans draws no warning but that of its end. An encoder may leave
 * out the finest scans of a progression, but then it writes an EOI. */
static bool has_every_scan(const JpegReader *reader) {
    const struct jpeg_decompress_struct *library = &reader->library;
    for (int component = 0; component < library->num_components; component++) {
        if (!library->comp_info[component].quant_table) /* set by the component's first scan */
            return false;
        if (!library->progressive_mode || !reader->errors.input_ended)
            continue;
        for (int index = 0; index < DCTSIZE2; index++) {
            if (library->coef_bits[component][index] != 0)
                return false;
        }
    }
    return true;
}

static void read_rows(j_decompress_ptr library, const Image *target) {
    while (library->output_scanline < library->output_height) {
        JSAMPROW rows[JPEG_BATCH_ROWS];
        uint32_t count = jpeg_batch_rows(target, library->output_scanline, rows);
        jpeg_read_scanlines(library, rows, count);
    }
}

/* Inks are stored inverted, as Adobe's programs write them: 255 is bare paper. */
static void read_cmyk_rows(j_decompress_ptr library, const Image *target) {
    JSAMPARRAY inks = library->mem->alloc_sarray((j_common_ptr)library, JPOOL_IMAGE,
                                                 library->output_width * 4, 1);
    for (int32_t y = 0; y < target->height; y++) {
        jpeg_read_scanlines(library, inks, 1);
        const uint8_t *ink = inks[0];
        uint8_t *pixel = image_row(target, 0, y);
        for (int32_t x = 0; x < target->width; x++, ink += 4, pixel += 3) {
            for (int32_t colour = 0; colour < 3; colour++)
                pixel[colour] = (uint8_t)((ink[colour] * ink[3] + 127) / 255);
        }
    }
}

/* Never calls jpeg_finish_decompress: nothing after the last row can harm the picture. */
static bool read_picture(JpegReader *reader, const Image *target, GError **error) {
    j_decompress_ptr library = &reader->library;
    if (setjmp(reader->errors.escape))
        return false;
    if (jpeg_has_multiple_scans(library) && has_too_many_scans(library->src))
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the JPEG has more than %d scans; save it again with fewer, or as baseline",
                    MAX_SCANS);
    jpeg_start_decompress(library);
    if (!has_every_scan(reader))
        return jpeg_fail_cut_off(error);
    if (library->out_color_space == JCS_CMYK)
        read_cmyk_rows(library, target);
    else
        read_rows(library, target);
    /* Arithmetic coding reads on past its data by design, so only the EOI shows that it is whole.
     */
    if (library->arith_code && reader->errors.input_ended)
        return jpeg_fail_cut_off(error);
    return true;
}

bool jpeg_decode(Encoded input, int32_t reduction, const Image *target, GError **error) {
    g_auto(JpegReader) reader = {0};
    if (!jpeg_reader_open(&reader, input, error))
        return false;
    reader.library.scale_denom = (unsigned)reduction;
    reader.library.progress = &reader.errors.progress;
    return read_picture(&reader, target, error);
}
