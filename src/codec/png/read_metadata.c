#include "codec/metadata/credits.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/profile.h"
#include "codec/png/chunks.h"
#include "codec/png/colour.h"
#include "codec/png/png.h"

#include <libdeflate.h>

/* libdeflate needs room for the whole result, whose size nothing states. The first try holds the
 * profiles of cameras and screens. */
enum { FIRST_TRY_BYTES = 16 << 10, GROWTH = 16, MAX_INFLATED_BYTES = 4 << 20 };

typedef struct libdeflate_decompressor Inflater;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inflater, libdeflate_free_decompressor)

static GBytes *inflate_part(Encoded stream) {
    g_autoptr(Inflater) inflater = libdeflate_alloc_decompressor();
    for (size_t room = FIRST_TRY_BYTES; room <= MAX_INFLATED_BYTES; room *= GROWTH) {
        g_autofree uint8_t *inflated = g_try_malloc(room);
        if (!inflater || !inflated)
            return NULL;
        size_t size = 0;
        enum libdeflate_result result =
            libdeflate_zlib_decompress(inflater, stream.data, stream.size, inflated, room, &size);
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
            return result == LIBDEFLATE_SUCCESS && size > 0 ? g_bytes_new(inflated, size) : NULL;
    }
    return NULL;
}

/* Empty if the string has no end. */
static Encoded after_string(Encoded bytes) {
    const uint8_t *end = memchr(bytes.data, 0, bytes.size);
    return encoded_after(bytes, end ? (size_t)(end - bytes.data) + 1 : bytes.size);
}

/* Of iCCP and zTXt: a name, the method of compression, and the stream. */
static GBytes *read_compressed(Encoded body) {
    Encoded rest = after_string(body);
    if (rest.size == 0 || rest.data[0] != PNG_COMPRESSION_TYPE_BASE)
        return NULL;
    return inflate_part(encoded_after(rest, 1));
}

/* The keyword, whether and how the text is compressed, a language, a translation, and the text. */
static GBytes *read_international_text(Encoded body) {
    Encoded rest = after_string(body);
    if (rest.size < 2)
        return NULL;
    bool compressed = rest.data[0];
    Encoded text = after_string(after_string(encoded_after(rest, 2)));
    if (text.size == 0)
        return NULL;
    return compressed ? inflate_part(text) : g_bytes_new(text.data, text.size);
}

static GBytes *read_if_intact(const PngChunk *chunk, GBytes *(*read_body)(Encoded body)) {
    return chunk->name && png_chunk_is_intact(chunk) ? read_body(chunk->body) : NULL;
}

static GBytes *choose_profile(Encoded input, const PngChunk *iccp, int32_t channels) {
    const PngColour colour = png_read_colour(input);
    g_autoptr(GBytes) embedded =
        colour.outranks_profile ? NULL : read_if_intact(iccp, read_compressed);
    if (!colour_space_needs_profile(&colour.space, channels))
        return g_steal_pointer(&embedded);
    g_autoptr(Profile) usable = profile_find(embedded, colour_model(channels));
    return usable ? g_steal_pointer(&embedded) : colour_space_profile(&colour.space, channels);
}

/* Only the first chunk of each kind counts, which bounds what a file can have inflated. */
void png_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata) {
    PngChunk profile = {0}, exif = {0}, xmp = {0};
    for (PngChunk chunk = {0}; png_chunk_next(input, &chunk);) {
        if (!profile.name && png_chunk_is(&chunk, "iCCP"))
            profile = chunk;
        else if (!exif.name && png_chunk_is(&chunk, "eXIf"))
            exif = chunk;
        else if (!xmp.name && png_chunk_is(&chunk, "iTXt") &&
                 encoded_has(chunk.body, 0, PNG_XMP_KEYWORD, sizeof PNG_XMP_KEYWORD))
            xmp = chunk;
    }
    metadata->profile = choose_profile(input, &profile, header->channels);
    metadata->exif = read_if_intact(&exif, exif_copy);
    metadata->xmp = read_if_intact(&xmp, read_international_text);
}

static GBytes *read_plain_text(Encoded body) {
    return encoded_copy(after_string(body));
}

static bool is_text_about(const PngChunk *chunk, const char *keyword) {
    const size_t bytes = keyword ? strlen(keyword) + 1 : 0;
    /* ImageMagick writes some keywords in lower case. */
    return keyword && chunk->body.size >= bytes &&
           g_ascii_strncasecmp((const char *)chunk->body.data, keyword, bytes) == 0;
}

/* Here too only the first chunk of each kind counts. */
void png_format_gather_xmp(Encoded input, bool is_thorough G_GNUC_UNUSED, GBytes **xmp) {
    g_auto(Credits) credits = {0};
    bool is_read[CREDIT_KINDS] = {0};
    for (PngChunk chunk = {0}; png_chunk_next(input, &chunk);) {
        GBytes *(*read_body)(Encoded) = png_chunk_is(&chunk, "tEXt")   ? read_plain_text
                                        : png_chunk_is(&chunk, "zTXt") ? read_compressed
                                        : png_chunk_is(&chunk, "iTXt") ? read_international_text
                                                                       : NULL;
        for (size_t kind = 0; read_body && kind < CREDIT_KINDS; kind++) {
            if (is_read[kind] || !is_text_about(&chunk, CREDITS[kind].png_keyword))
                continue;
            is_read[kind] = true;
            g_autoptr(GBytes) text = read_if_intact(&chunk, read_body);
            credits_add(&credits, kind, encoded_part(text));
        }
    }
    credits_put_in_xmp(&credits, xmp);
}
