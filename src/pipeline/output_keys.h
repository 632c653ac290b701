/* The table of the keys that say how a result is written. */
#pragma once

#include "format/format_keys.h"
#include "ops/argument.h"

enum {
    OUTPUT_FORMAT,
    OUTPUT_QUALITY,
    OUTPUT_SUBSAMPLING,
    OUTPUT_OPTIMIZE,
    OUTPUT_PROGRESSIVE,
    OUTPUT_LOSSLESS,
    OUTPUT_EFFORT,
    OUTPUT_PALETTE,
    OUTPUT_COLORS,
    OUTPUT_DEPTH,
    OUTPUT_METADATA,
    OUTPUT_DPI,
    OUTPUT_BACKGROUND,
    OUTPUT_CHANNELS,
    OUTPUT_COLORSPACE,
    OUTPUT_PAGE,
    OUTPUT_CHANNEL,
    OUTPUT_PARTIAL,
    OUTPUT_MAX_BYTES,
    OUTPUT_DTYPE,
    OUTPUT_LAYOUT,
    OUTPUT_MEAN,
    OUTPUT_STD,
    OUTPUT_PLAIN_KEY_COUNT, /* FORMAT_KEYS follow */
    OUTPUT_KEY_COUNT = OUTPUT_PLAIN_KEY_COUNT + FORMAT_KEY_COUNT,
};

/* The keyword of both metadata=keep and colorspace=keep. */
enum { CHOICE_KEEP = 1 };

enum { CHANNELS_GRAY, CHANNELS_RGB, CHANNELS_RGBA };
enum { DEPTH_1, DEPTH_8, DEPTH_16, DEPTH_FLOAT };
enum { DTYPE_UINT8, DTYPE_UINT16, DTYPE_FLOAT16, DTYPE_FLOAT32 };
enum { LAYOUT_HWC, LAYOUT_CHW };

extern const Arguments OUTPUT_KEYS, OUTPUT_PLAIN_KEYS;

/* The key's position, or -1. Ignores case. */
int32_t output_key_find(const char *name);
/* `others` are the further keys that the caller takes, and end with NULL. */
bool fail_unknown_output_key(GError **error, const char *name, const char *const *others);

/* The format's own key if it has one, and otherwise `plain`. */
int32_t output_key_for(Format format, int32_t plain);
/* The value of the format's own key if that is given, and otherwise of `plain`. */
const Value *output_value(const Value *values, Format format, int32_t plain);

/* Whether a result of that format heeds the plain key, and holds `keyword` unless that is
 * NO_KEYWORD. What does not apply is ignored or refused. */
bool output_key_applies(Format format, int32_t plain, int32_t keyword);
