/* Checks on a file of several scans. */
#include "codec/jpeg/reader.h"

#include <string.h>

enum { MAX_SCANS = 256, MARKER_FIRST_SEGMENT = 0xc0, MARKER_SOS = 0xda };

static bool marker_has_length(uint8_t marker) {
    return marker >= MARKER_FIRST_SEGMENT && marker != 0xff &&
           (marker < JPEG_RST0 || marker > JPEG_EOI);
}

/* Counts no further than one past the limit. `source` stands at the data of the first scan.
 * `whole_bytes` is what lies before a segment that is cut off, or else all of it. */
static int32_t count_scans(const struct jpeg_source_mgr *source, size_t *whole_bytes) {
    const uint8_t *next = source->next_input_byte;
    const uint8_t *end = next + source->bytes_in_buffer;
    int32_t scans = 1;
    *whole_bytes = source->bytes_in_buffer;
    while (scans <= MAX_SCANS && end - next > 1) {
        next = memchr(next, 0xff, (size_t)(end - next - 1));
        if (!next || next[1] == JPEG_EOI)
            break;
        scans += next[1] == MARKER_SOS;
        ptrdiff_t step = 1;
        if (marker_has_length(next[1]))
            step = end - next < 4 ? 4 : 2 + (next[2] << 8 | next[3]);
        if (step > end - next) {
            *whole_bytes = (size_t)(next - source->next_input_byte);
            break;
        }
        next += step;
    }
    return scans;
}

/* libjpeg would take the EOI that it is given at the end for the rest of a cut-off segment. */
void jpeg_allow_partial(JpegReader *reader) {
    j_decompress_ptr library = &reader->library;
    size_t whole_bytes = library->src->bytes_in_buffer;
    if (jpeg_has_multiple_scans(library))
        count_scans(library->src, &whole_bytes);
    library->src->bytes_in_buffer = whole_bytes;
    reader->errors.allows_partial = true;
}

/* Each scan costs a pass over the whole image however short it is, so they are counted before any
 * is decoded. */
bool jpeg_check_scan_count(JpegReader *reader, GError **error) {
    j_decompress_ptr library = &reader->library;
    size_t whole_bytes;
    if (jpeg_has_multiple_scans(library) && count_scans(library->src, &whole_bytes) > MAX_SCANS)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the JPEG has more than %d scans; save it again with fewer, or as baseline",
                    MAX_SCANS);
    return true;
}

/* A file that is cut between two scans draws no warning but that of its end. An encoder may leave
 * out the finest scans of a progression, but then it writes an EOI. */
bool jpeg_has_every_scan(const JpegReader *reader) {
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
