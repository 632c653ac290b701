#include "codec/jpeg/reader.h"

#include "codec/jpeg/gain_map.h"
#include "codec/jpeg/metadata.h"
#include "codec/metadata/exif.h"

#include <jerror.h>

/* Notes where metadata lies, whereas jpeg_save_markers would copy it. */
static boolean note_segment(j_decompress_ptr library) {
    JpegReader *reader = (JpegReader *)library;
    struct jpeg_source_mgr *source = library->src;
    const uint8_t *start = source->next_input_byte;
    size_t length = source->bytes_in_buffer < 2 ? 2 : (size_t)MAX(start[0] << 8 | start[1], 2);
    if (length > source->bytes_in_buffer) {
        reader->errors.input_ended = true;
        ERREXIT(library, JERR_INPUT_EOF);
    }
    source->next_input_byte += length;
    source->bytes_in_buffer -= length;

    Encoded segment = {start + 2, length - 2};
    if (library->unread_marker == JPEG_APP0 + 2) {
        reader->has_profile |=
            encoded_has(segment, 0, JPEG_PROFILE_LABEL, sizeof JPEG_PROFILE_LABEL);
        if (encoded_has(segment, 0, JPEG_PICTURE_INDEX_LABEL, sizeof JPEG_PICTURE_INDEX_LABEL))
            reader->picture_index = segment;
    } else if (reader->exif.size == 0 && exif_has_label(segment)) {
        reader->exif = segment;
    }
    return TRUE;
}

bool jpeg_reader_open(JpegReader *reader, Encoded input, GError **error) {
    j_decompress_ptr library = &reader->library;
    library->err = jpeg_errors_init(&reader->errors, error);
    if (setjmp(reader->errors.escape))
        return false;
    jpeg_create_decompress(library);
    jpeg_mem_src(library, input.data, input.size);
    jpeg_set_marker_processor(library, JPEG_APP0 + 1, note_segment);
    jpeg_set_marker_processor(library, JPEG_APP0 + 2, note_segment);
    jpeg_read_header(library, TRUE);

    if (reader->errors.input_ended)
        return jpeg_fail_cut_off(error);
    /* From version 3 the library accepts such a header. */
    if (library->data_precision != 8)
        return jpeg_fail_unsupported(error, "other than 8-bit samples");
    if (library->jpeg_color_space == JCS_UNKNOWN)
        return jpeg_fail_unsupported(error, "other than 1, 3 or 4 components");
    return true;
}

void jpeg_reader_clear(JpegReader *reader) {
    jpeg_destroy_decompress(&reader->library);
}
