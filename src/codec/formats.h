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

/* Sets an error that says what the bytes seem to be, when no codec has recognised them. */
bool refuse_foreign(Encoded input, GError **error);
