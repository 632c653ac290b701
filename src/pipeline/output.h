/* The keys that say how a result is written. */
#pragma once

#include "codec/codec.h"
#include "ops/argument.h"
#include "ops/canvas.h"
#include "pipeline/accept.h"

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
    OUTPUT_COLORSPACE,
    OUTPUT_PAGE,
    OUTPUT_KEY_COUNT,
};

/* The keyword of both metadata=keep and colorspace=keep. */
enum { CHOICE_KEEP = 1 };

extern const Arguments OUTPUT_KEYS;

bool output_negotiates(const Value *values);
/* For the canvas as the operations leave it. */
Format output_format(const Value *values, const Acceptance *acceptance, Format input,
                     const Canvas *canvas);
EncodeOptions output_encoding(const Value *values, Format format);

/* Brings the canvas to what the keys ask for and the codec holds. */
bool output_lower(Canvas *canvas, const Value *values, const Codec *codec, GError **error);
