/* A JPEG file opened in libjpeg, with its header read. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/errors.h"

typedef struct {
    struct jpeg_decompress_struct library;
    JpegErrors errors;
    Encoded exif, picture_index; /* inside the input; empty if there is none */
    bool has_profile;
} JpegReader;

/* Reads up to the data of the first scan. `reader` starts zeroed and needs jpeg_reader_clear
 * whatever the result. Later calls of libjpeg report to `error` too, through `errors.escape`. */
bool jpeg_reader_open(JpegReader *reader, Encoded input, GError **error);
void jpeg_reader_clear(JpegReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JpegReader, jpeg_reader_clear)

/* Before the scans are decoded: lets them end early. */
void jpeg_allow_partial(JpegReader *reader);
/* Before the scans are decoded, and after. */
bool jpeg_check_scan_count(JpegReader *reader, GError **error);
bool jpeg_has_every_scan(const JpegReader *reader);

/* Of the decoded image: CMYK becomes RGB. */
static inline int32_t jpeg_reader_channels(const JpegReader *reader) {
    return reader->library.num_components == 1 ? 1 : 3;
}
