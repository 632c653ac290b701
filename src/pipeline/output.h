/* What the output keys ask of a result's pixels. */
#pragma once

#include "codec/codec.h"
#include "ops/canvas.h"
#include "pipeline/output_keys.h"

/* FORMAT_NONE for "auto", or if none is given. */
Format output_named_format(const Value *values);
bool output_negotiates(const Value *values);
bool output_keeps_tags(const Value *values);
bool output_leaves_channels_open(const Value *values);
/* `input` is FORMAT_NONE while it is unknown. */
bool output_is_tensor(const Value *values, Format input);
SampleType output_dtype(const Value *values, SampleType otherwise);
/* Whatever the input is. */
bool output_has_floats(const Value *values);
/* Whether the result has floats if an input of this format has them. */
bool output_holds_floats(const Value *values, Format input);
bool output_asks_depth(const Value *values, int32_t depth);
/* 0 if they are left to the operations. */
int32_t output_asked_channels(const Value *values);

/* Of a result whose keys leave it open: floats only where the input had them. */
SampleType output_usual_type(const Canvas *canvas);

/* Drops the alpha or the colour that the result must not have. Returns how many channels it has. */
int32_t output_mix_channels(Canvas *canvas, const Value *values, bool holds_alpha);
/* Brings the canvas to what the keys ask for and the codec holds. An animation's frames
 * are in colour, at 8 bits. */
bool output_lower(Canvas *canvas, const Value *values, const EncodeOptions *encoding,
                  bool is_animated, GError **error);
