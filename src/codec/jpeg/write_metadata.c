#include "codec/jpeg/extended_xmp.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"

#include <math.h>

enum {
    MAX_PIECE_BYTES = JPEG_MAX_BODY_BYTES - JPEG_PIECE_HEADER_BYTES,
    MAX_SEGMENT_OVERHEAD = 4 + sizeof JPEG_XMP_LABEL,
};

static bool check_size(GBytes *part, const char *name, size_t limit, GError **error) {
    size_t size = encoded_part(part).size;
    if (size <= limit)
        return true;
    return fail(error, ERROR_UNENCODABLE,
                "the %s is %zu bytes long, but a JPEG holds at most %zu; "
                "use metadata=strip, or ask for another format",
                name, size, limit);
}

static bool check_other_parts(const Metadata *metadata, GError **error) {
    return check_size(metadata->exif, "EXIF data", JPEG_MAX_BODY_BYTES - sizeof EXIF_LABEL,
                      error) &&
           check_size(metadata->profile, "ICC profile", (size_t)JPEG_MAX_PIECES * MAX_PIECE_BYTES,
                      error);
}

bool jpeg_metadata_is_ordinary(const Metadata *metadata) {
    return check_other_parts(metadata, NULL) &&
           encoded_part(metadata->xmp).size <= JPEG_MAX_XMP_BYTES;
}

GPtrArray *jpeg_prepare_metadata(const Metadata *metadata, GError **error) {
    if (!check_other_parts(metadata, error))
        return NULL;
    GPtrArray *segments = jpeg_xmp_segments(encoded_part(metadata->xmp));
    if (!segments)
        check_size(metadata->xmp, "XMP data, which cannot be divided,", JPEG_MAX_XMP_BYTES, error);
    return segments;
}

size_t jpeg_metadata_bytes(const Metadata *metadata) {
    /* XMP that is divided is written anew, and held twice more on the way. */
    const size_t xmp = encoded_part(metadata->xmp).size;
    size_t bytes = metadata_bytes(metadata) + (xmp > JPEG_MAX_XMP_BYTES ? 3 * xmp : 0);
    size_t full_segments = bytes / MAX_PIECE_BYTES, partial_segments = bytes > 0 ? 3 : 0;
    return bytes + (full_segments + partial_segments) * MAX_SEGMENT_OVERHEAD;
}

static void write_labelled(j_compress_ptr library, const char *label, size_t label_bytes,
                           Encoded part) {
    if (part.size == 0)
        return;
    jpeg_write_m_header(library, JPEG_MARKER_APP1, (unsigned)(label_bytes + part.size));
    for (size_t index = 0; index < label_bytes; index++)
        jpeg_write_m_byte(library, label[index]);
    for (size_t index = 0; index < part.size; index++)
        jpeg_write_m_byte(library, part.data[index]);
}

void jpeg_write_metadata(j_compress_ptr library, const Metadata *metadata,
                         const GPtrArray *xmp_segments) {
    write_labelled(library, EXIF_LABEL, sizeof EXIF_LABEL, encoded_part(metadata->exif));
    for (guint index = 0; index < xmp_segments->len; index++)
        write_labelled(library, "", 0, encoded_part(xmp_segments->pdata[index]));
    Encoded profile = encoded_part(metadata->profile);
    if (profile.size > 0)
        jpeg_write_icc_profile(library, profile.data, (unsigned)profile.size);
}

static void append_segment(GByteArray *file, uint8_t marker, const void *label, size_t label_bytes,
                           Encoded part) {
    if (part.size == 0)
        return;
    const size_t length = 2 + label_bytes + part.size;
    const uint8_t start[] = {0xff, marker, (uint8_t)(length >> 8), (uint8_t)length};
    g_byte_array_append(file, start, sizeof start);
    g_byte_array_append(file, label, (guint)label_bytes);
    g_byte_array_append(file, part.data, (guint)part.size);
}

static void append_profile(GByteArray *file, Encoded profile) {
    const uint8_t count = (uint8_t)((profile.size + MAX_PIECE_BYTES - 1) / MAX_PIECE_BYTES);
    uint8_t label[JPEG_PIECE_HEADER_BYTES] = JPEG_PROFILE_LABEL;
    label[sizeof JPEG_PROFILE_LABEL + 1] = count;
    while (profile.size > 0) {
        const Encoded piece = {profile.data, MIN(profile.size, MAX_PIECE_BYTES)};
        label[sizeof JPEG_PROFILE_LABEL]++;
        append_segment(file, JPEG_MARKER_APP2, label, sizeof label, piece);
        profile = encoded_after(profile, piece.size);
    }
}

GBytes *jpeg_add_metadata(Encoded stream, const Metadata *metadata) {
    enum { AFTER_SOI = 2, AFTER_JFIF = 20 };
    GByteArray *file = g_byte_array_sized_new((guint)(stream.size + jpeg_metadata_bytes(metadata)));
    /* JFIF and EXIF each claim the first segment. */
    g_byte_array_append(file, stream.data, metadata->exif ? AFTER_SOI : AFTER_JFIF);
    append_segment(file, JPEG_MARKER_APP1, EXIF_LABEL, sizeof EXIF_LABEL,
                   encoded_part(metadata->exif));
    append_segment(file, JPEG_MARKER_APP1, JPEG_XMP_LABEL, sizeof JPEG_XMP_LABEL,
                   encoded_part(metadata->xmp));
    append_profile(file, encoded_part(metadata->profile));
    g_byte_array_append(file, stream.data + AFTER_JFIF, (guint)(stream.size - AFTER_JFIF));
    return g_byte_array_free_to_bytes(file);
}

static bool fits_jfif(Density density) {
    return MIN(density.x, density.y) >= 1 && MAX(density.x, density.y) <= UINT16_MAX;
}

static double rounding_error(Resolution resolution, ResolutionUnit unit) {
    const Density density = resolution_density(resolution, unit);
    const Resolution stated = resolution_from(density.x, density.y, unit);
    return fits_jfif(density) ? fabs(stated.x - resolution.x) + fabs(stated.y - resolution.y)
                              : HUGE_VAL;
}

Encoded jpeg_set_resolution(uint8_t *stream, size_t size, Resolution resolution) {
    enum { UNIT_OFFSET = 13 };
    ResolutionUnit unit = resolution_unit(resolution);
    if (unit == UNIT_INCH &&
        rounding_error(resolution, UNIT_CENTIMETRE) < rounding_error(resolution, UNIT_INCH))
        unit = UNIT_CENTIMETRE;
    const Density density = resolution_density(resolution, unit);
    const uint8_t fields[] = {(uint8_t)(unit - UNIT_NONE), (uint8_t)(density.x >> 8),
                              (uint8_t)density.x, (uint8_t)(density.y >> 8), (uint8_t)density.y};
    if (fits_jfif(density))
        memcpy(stream + UNIT_OFFSET, fields, sizeof fields);
    return (Encoded){stream, size};
}
