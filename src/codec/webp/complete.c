/* Puts alpha and metadata around the picture that the GPU wrote (RFC 9649, section 2.7). */
#include "codec/metadata/metadata.h"
#include "codec/webp/webp.h"

#include <webp/mux_types.h>

enum { NAME_BYTES = 4, CHUNK_DATA = 8, FILE_HEADER_BYTES = 12, EXTENSION_BYTES = 10 };

static void append_chunk(GByteArray *file, const char *name, Encoded data) {
    if (data.size == 0)
        return;
    const uint32_t size = GUINT32_TO_LE((uint32_t)data.size);
    g_byte_array_append(file, (const uint8_t *)name, NAME_BYTES);
    g_byte_array_append(file, (const uint8_t *)&size, sizeof size);
    g_byte_array_append(file, data.data, (guint)data.size);
    g_byte_array_append(file, (const uint8_t *)"", data.size % 2);
}

GBytes *webp_format_complete(Encoded stream, GBytes *alpha_part, const Metadata *metadata) {
    const Encoded alpha = encoded_part(alpha_part), profile = encoded_part(metadata->profile);
    const Encoded exif = encoded_part(metadata->exif), xmp = encoded_part(metadata->xmp);
    const uint8_t flags = (alpha.size ? ALPHA_FLAG : 0) | (profile.size ? ICCP_FLAG : 0) |
                          (exif.size ? EXIF_FLAG : 0) | (xmp.size ? XMP_FLAG : 0);
    ImageHeader header;
    if (flags == 0 || !webp_format_read_header(stream, &header, NULL))
        return g_bytes_new(stream.data, stream.size);

    const uint64_t sides =
        GUINT64_TO_LE((uint64_t)(header.height - 1) << 24 | (uint64_t)(header.width - 1));
    uint8_t extension[EXTENSION_BYTES] = {flags};
    memcpy(extension + 4, &sides, EXTENSION_BYTES - 4);
    const size_t most = stream.size + alpha.size + metadata_bytes(metadata) + sizeof extension +
                        (size_t)5 * (CHUNK_DATA + 1);
    GByteArray *file = g_byte_array_sized_new((guint)most);
    g_byte_array_append(file, stream.data, FILE_HEADER_BYTES);
    append_chunk(file, "VP8X", (Encoded){extension, sizeof extension});
    append_chunk(file, "ICCP", profile);
    append_chunk(file, "ALPH", alpha);
    g_byte_array_append(file, stream.data + FILE_HEADER_BYTES,
                        (guint)(stream.size - FILE_HEADER_BYTES));
    append_chunk(file, "EXIF", exif);
    append_chunk(file, "XMP ", xmp);
    const uint32_t size = GUINT32_TO_LE(file->len - CHUNK_DATA);
    memcpy(file->data + NAME_BYTES, &size, sizeof size);
    return g_byte_array_free_to_bytes(file);
}
