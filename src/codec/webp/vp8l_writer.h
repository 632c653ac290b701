/* The least of WebP's lossless format that holds one plane: literals and copies under one set of
 * prefix codes, with no header and no transforms (RFC 9649, sections 3.6 and 3.7). */
#pragma once

#include "codec/file_buffer.h"

enum { VP8L_MAX_LENGTH = 4096, VP8L_NEAR_CODES = 120, VP8L_MAX_DISTANCE_CODE = 1 << 20 };

/* A literal is the sample. A copy has its distance code, from 1, above its length less one. */
typedef uint32_t Vp8lToken;

static inline Vp8lToken vp8l_copy(uint32_t distance_code, uint32_t length) {
    return distance_code * VP8L_MAX_LENGTH + length - 1;
}

/* Appends to `output`. */
bool vp8l_write(const Vp8lToken *tokens, size_t count, FileBuffer *output, GError **error);
