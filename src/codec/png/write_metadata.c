/* Writes the chunks raw, because libpng refuses profiles that other readers accept. */
#include "codec/metadata/credits.h"
#include "codec/metadata/metadata.h"
#include "codec/png/chunks.h"
#include "codec/png/png.h"

#include <libdeflate.h>

enum { PROFILE_LEVEL = 6, DEFLATER_BYTES = 1 << 20, FRAMING_BYTES = 1024 };

/* A name and its end, then zero for deflate. */
static const char PROFILE_PREFIX[] = "ICC profile\0";
/* The keyword and its end, two zeros for no compression, and an empty language and translation. */
static const char XMP_PREFIX[] = PNG_XMP_KEYWORD "\0\0\0\0";

typedef struct libdeflate_compressor Deflater;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deflater, libdeflate_free_compressor)

bool png_format_deflate_profile(const Metadata *metadata, FileBuffer *deflated, GError **error) {
    Encoded profile = encoded_part(metadata->profile);
    if (profile.size == 0)
        return true;
    g_autoptr(Deflater) deflater = libdeflate_alloc_compressor(PROFILE_LEVEL);
    if (!deflater)
        return refuse_for_memory(FORMAT_PNG, error);
    if (!file_buffer_reserve(deflated, libdeflate_zlib_compress_bound(deflater, profile.size),
                             error))
        return false;
    deflated->size = libdeflate_zlib_compress(deflater, profile.data, profile.size, deflated->data,
                                              deflated->capacity);
    return true;
}

static void write_part(png_structp library, const char *name, const char *prefix,
                       size_t prefix_bytes, Encoded part) {
    if (part.size == 0)
        return;
    if (part.size > PNG_UINT_31_MAX - prefix_bytes)
        png_error(library, "its metadata is too long");
    png_write_chunk_start(library, (png_const_bytep)name, (uint32_t)(prefix_bytes + part.size));
    png_write_chunk_data(library, (png_const_bytep)prefix, prefix_bytes);
    png_write_chunk_data(library, part.data, part.size);
    png_write_chunk_end(library);
}

/* More programs read tEXt, but only iTXt holds UTF-8. Its further fields are zeros. */
static bool append_text(FileBuffer *file, const char *keyword, const char *text, GError **error) {
    const bool is_plain = g_str_is_ascii(text);
    const size_t head_bytes = strlen(keyword) + (is_plain ? 1 : 5), length = strlen(text);
    if (!file_buffer_reserve(file, PNG_CHUNK_FRAME_BYTES + head_bytes + length, error))
        return false;
    uint8_t *start = file->data + file->size;
    char *body = memset(start + PNG_CHUNK_HEAD_BYTES, 0, head_bytes);
    g_strlcpy(body, keyword, head_bytes);
    g_strlcpy(body + head_bytes, text, length + 1); /* the checksum replaces its end */
    file->size += png_chunk_frame(start, is_plain ? "tEXt" : "iTXt", head_bytes + length);
    return true;
}

/* Not through libpng, whose jump would leak them. */
static bool append_credits(FileBuffer *file, const Metadata *metadata, GError **error) {
    g_auto(Credits) credits = {0};
    credits_read(&credits, metadata);
    for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
        g_autofree char *text = CREDITS[kind].png_keyword ? credits_join(&credits, kind) : NULL;
        if (text && !append_text(file, CREDITS[kind].png_keyword, text, error))
            return false;
    }
    return true;
}

static void pack_resolution(Resolution resolution, uint8_t body[PNG_PHYS_BYTES]) {
    const Density density = resolution_density(resolution, UNIT_METRE);
    png_save_uint_32(body, density.x);
    png_save_uint_32(body + 4, density.y);
    body[8] = resolution.is_ratio ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER;
}

/* Moves the signature and IHDR back, which is far less than what follows them. */
Encoded png_format_set_resolution(uint8_t *stream, size_t size, Resolution resolution) {
    enum { AFTER_IHDR = 33, ADDED_BYTES = PNG_PHYS_BYTES + PNG_CHUNK_FRAME_BYTES };
    uint8_t *start = memmove(stream - ADDED_BYTES, stream, AFTER_IHDR);
    pack_resolution(resolution, start + AFTER_IHDR + PNG_CHUNK_HEAD_BYTES);
    return (Encoded){start, size + png_chunk_frame(start + AFTER_IHDR, "pHYs", PNG_PHYS_BYTES)};
}

void png_format_write_metadata(png_structp library, const Metadata *metadata,
                               const FileBuffer *deflated_profile) {
    if (resolution_is_known(metadata->resolution)) {
        uint8_t body[PNG_PHYS_BYTES];
        pack_resolution(metadata->resolution, body);
        png_write_chunk(library, (png_const_bytep) "pHYs", body, sizeof body);
    }
    write_part(library, "iCCP", PROFILE_PREFIX, sizeof PROFILE_PREFIX,
               (Encoded){deflated_profile->data, deflated_profile->size});
    write_part(library, "eXIf", "", 0, encoded_part(metadata->exif));
    write_part(library, "iTXt", XMP_PREFIX, sizeof XMP_PREFIX, encoded_part(metadata->xmp));
    if (!append_credits(png_get_io_ptr(library), metadata, png_get_error_ptr(library)))
        png_longjmp(library, 1);
}

/* The profile is held twice: deflated, and in the result. */
size_t png_format_metadata_bytes(const Metadata *metadata) {
    size_t bytes = metadata_bytes(metadata), profile = encoded_part(metadata->profile).size;
    bytes += credits_bytes(metadata);
    if (profile > 0)
        bytes += DEFLATER_BYTES + 2 * libdeflate_zlib_compress_bound(NULL, profile) - profile;
    return bytes > 0 ? bytes + FRAMING_BYTES : 0;
}
