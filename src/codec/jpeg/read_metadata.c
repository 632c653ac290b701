#include "codec/jpeg/extended_xmp.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"
#include "codec/metadata/colour_space.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/iptc.h"
#include "codec/metadata/profile.h"

/* Returns their count, or 0 if one is missing, repeated or at odds with the others. */
static size_t find_pieces(Encoded input, Encoded pieces[JPEG_MAX_PIECES]) {
    size_t count = 0, found = 0;
    for (Encoded body; jpeg_next_segment(&input, JPEG_MARKER_APP2, &body);) {
        if (body.size < JPEG_PIECE_HEADER_BYTES ||
            !encoded_has(body, 0, JPEG_PROFILE_LABEL, sizeof JPEG_PROFILE_LABEL))
            continue;
        const uint8_t number = body.data[sizeof JPEG_PROFILE_LABEL];
        const uint8_t stated_count = body.data[sizeof JPEG_PROFILE_LABEL + 1];
        if (found++ == 0)
            count = stated_count;
        if (stated_count != count || number < 1 || number > count || pieces[number - 1].data)
            return 0;
        pieces[number - 1] = encoded_after(body, JPEG_PIECE_HEADER_BYTES);
    }
    return found == count ? count : 0;
}

/* NULL if there is none, or if its pieces do not make a whole. */
static GBytes *read_profile(Encoded input) {
    Encoded pieces[JPEG_MAX_PIECES] = {0};
    size_t count = find_pieces(input, pieces), size = 0;
    for (size_t index = 0; index < count; index++)
        size += pieces[index].size;
    if (size == 0)
        return NULL;
    GByteArray *profile = g_byte_array_sized_new((guint)size);
    for (size_t index = 0; index < count; index++)
        g_byte_array_append(profile, pieces[index].data, (guint)pieces[index].size);
    return g_byte_array_free_to_bytes(profile);
}

/* Cameras embed no profile, and mark Adobe RGB in EXIF alone. */
static void imply_profile(const ImageHeader *header, Metadata *metadata) {
    if (!header->has_profile || header->channels < 3 || header->is_converted)
        return;
    g_autoptr(Profile) embedded = profile_find(metadata->profile, MODEL_RGB);
    if (embedded || !exif_facts(encoded_part(metadata->exif)).is_adobe_rgb)
        return;
    g_bytes_unref(metadata->profile);
    metadata->profile = adobe_rgb_profile();
}

void jpeg_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    metadata->profile = read_profile(input);
    for (Encoded body; jpeg_next_segment(&input, JPEG_MARKER_APP1, &body);) {
        if (!metadata->exif && exif_has_label(body)) {
            metadata->exif = exif_copy(body);
        } else if (!metadata->xmp && body.size > sizeof JPEG_XMP_LABEL &&
                   encoded_has(body, 0, JPEG_XMP_LABEL, sizeof JPEG_XMP_LABEL)) {
            Encoded xmp = encoded_after(body, sizeof JPEG_XMP_LABEL);
            metadata->xmp = g_bytes_new(xmp.data, xmp.size);
        }
    }
    imply_profile(header, metadata);
}

/* Photoshop's resources run on from one segment into the next. */
static void read_iptc(Encoded input, Credits *credits) {
    static const char LABEL[] = "Photoshop 3.0";
    enum { MAX_RESOURCE_BYTES = 1 << 20 };
    g_autoptr(GByteArray) resources = g_byte_array_new();
    for (Encoded body; resources->len < MAX_RESOURCE_BYTES &&
                       jpeg_next_segment(&input, JPEG_MARKER_APP13, &body);) {
        if (body.size > sizeof LABEL && encoded_has(body, 0, LABEL, sizeof LABEL))
            g_byte_array_append(resources, body.data + sizeof LABEL,
                                (guint)(body.size - sizeof LABEL));
    }
    iptc_read_resources((Encoded){resources->data, resources->len}, credits);
}

void jpeg_gather_xmp(Encoded input, bool is_thorough, GBytes **xmp) {
    if (is_thorough)
        jpeg_merge_extended_xmp(input, xmp);
    g_auto(Credits) credits = {0};
    read_iptc(input, &credits);
    credits_put_in_xmp(&credits, xmp);
}
