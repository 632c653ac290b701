/* The entries of the table of formats. */
#pragma once

#include "codec/codec.h"

extern const Codec jpeg_codec;
extern const Codec png_codec;
extern const Codec webp_codec;
extern const Codec gif_codec;
extern const Codec tiff_codec;
extern const Codec avif_codec;
extern const Codec heic_codec;
extern const Codec npy_codec;

static inline bool encoded_has(Encoded input, size_t offset, const char *bytes, size_t count) {
    return input.size >= offset + count && memcmp(input.data + offset, bytes, count) == 0;
}

/* Codec.read_page for animations whose frames share one header. */
static inline bool read_page_like_the_first(Encoded input G_GNUC_UNUSED, int32_t page,
                                            ImageHeader *header, GError **error G_GNUC_UNUSED) {
    header->page = page;
    return true;
}

/* Sets an error that says what the bytes seem to be, when no codec has recognised them. */
bool refuse_foreign(Encoded input, GError **error);
