/* WebP through libwebp: the parts of its codec. */
#pragma once

#include "codec/library.h"
#include "image/video.h"

extern const Library webp_library;

bool webp_format_read_header(Encoded input, ImageHeader *header, GError **error);
void webp_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
Video *webp_format_read_video(Encoded input, const ImageHeader *header);
GBytes *webp_format_encode(const Image *source, const EncodeOptions *options, GError **error);
bool webp_format_can_interrupt(const Image *shape, const EncodeOptions *options);
size_t webp_format_encoder_bytes(const Image *shape, const EncodeOptions *options);
