/* How metadata lies in the segments of a JPEG file. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/errors.h"

/* A label includes its terminating zero. */
#define JPEG_XMP_LABEL "http://ns.adobe.com/xap/1.0/"
#define JPEG_PROFILE_LABEL "ICC_PROFILE"

enum {
    JPEG_MARKER_APP1 = 0xe1,              /* EXIF or XMP */
    JPEG_MARKER_APP2 = 0xe2,              /* a piece of the profile */
    JPEG_MARKER_APP13 = 0xed,             /* Photoshop's resources */
    JPEG_MAX_BODY_BYTES = UINT16_MAX - 2, /* a segment's length counts its own two bytes */
    JPEG_MAX_XMP_BYTES = JPEG_MAX_BODY_BYTES - sizeof JPEG_XMP_LABEL, /* in one segment */
    /* A profile's label is followed by the piece's number, from 1, and the count of pieces. */
    JPEG_PIECE_HEADER_BYTES = sizeof JPEG_PROFILE_LABEL + 2,
    JPEG_MAX_PIECES = 255,
};

/* Whether each part fits its segments, with the XMP in one. */
bool jpeg_metadata_is_ordinary(const Metadata *metadata);
/* Checks that each part fits, and returns the XMP's segments; or NULL. */
GPtrArray *jpeg_prepare_metadata(const Metadata *metadata, GError **error);
/* What it adds to the file, at most. */
size_t jpeg_metadata_bytes(const Metadata *metadata);
/* Follows jpeg_prepare_metadata and jpeg_start_compress, and may leave by libjpeg's jump. */
void jpeg_write_metadata(j_compress_ptr library, const Metadata *metadata,
                         const GPtrArray *xmp_segments);
