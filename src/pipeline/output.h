/* The keys that say how a result is written. */
#pragma once

#include "codec/codec.h"
#include "ops/argument.h"
#include "ops/canvas.h"

enum {
    OUTPUT_FORMAT,
    OUTPUT_QUALITY,
    OUTPUT_SUBSAMPLING,
    OUTPUT_OPTIMIZE,
    OUTPUT_PROGRESSIVE,
    OUTPUT_LOSSLESS,
    OUTPUT_EFFORT,
    OUTPUT_METADATA,
    OUTPUT_BACKGROUND,
    OUTPUT_CHANNELS,
    OUTPUT_PAGE,
    OUTPUT_KEY_COUNT,
};

extern const Arguments OUTPUT_KEYS;

bool output_choose_page(const Value *values, Encoded input, ImageHeader *header, GError **error);
EncodeOptions output_encoding(const Value *values, Format input_format);

/* Brings the canvas to what the keys ask for and the codec holds. */
bool output_lower(Canvas *canvas, const Value *values, const Codec *codec, GError **error);
