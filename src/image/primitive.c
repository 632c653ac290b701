#include "image/primitive.h"

#include <stddef.h>

const PrimitiveInfo PRIMITIVE_INFO[PRIMITIVE_COUNT] = {
    [PRIMITIVE_UPLOAD] = {.stage = STAGE_DECODE},
    [PRIMITIVE_YUV] = {.stage = STAGE_DECODE},
    [PRIMITIVE_DELIVER] = {.stage = STAGE_ENCODE},
    [PRIMITIVE_JPEG_DECODE] = {STAGE_DECODE, FORMAT_JPEG, "irregular_jpeg"},
    [PRIMITIVE_PNG_DECODE] = {STAGE_DECODE, FORMAT_PNG, "irregular_png"},
    [PRIMITIVE_JPEG_ENCODE] = {STAGE_ENCODE, FORMAT_JPEG, NULL},
    [PRIMITIVE_PNG_ENCODE] = {STAGE_ENCODE, FORMAT_PNG, "flat_png"},
    [PRIMITIVE_VP8_ENCODE] = {STAGE_ENCODE, FORMAT_WEBP, "oversized_webp"},
    [PRIMITIVE_AV1_ENCODE] = {STAGE_ENCODE, FORMAT_AVIF, "flat_avif"},
};
