/* The parts of GIF's codec, which needs no library. */
#pragma once

#include "codec/codec.h"

FramePlayer gif_format_play;
GBytes *gif_format_encode(const Image *source, const EncodeOptions *options, GError **error);
size_t gif_format_encoder_bytes(const Image *shape, const EncodeOptions *options);
extern const Muxer gif_muxer;
