/* The parts of WebP's codec. */
#pragma once

#include "codec/muxer.h"
#include "image/graph.h"
#include "image/video.h"

extern const Library webp_library;
extern const Muxer webp_muxer;

bool webp_format_read_header(Encoded input, ImageHeader *header, GError **error);
void webp_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
Video *webp_format_read_video(Encoded input, const ImageHeader *header);
GBytes *webp_format_encode(const Image *source, const EncodeOptions *options, GError **error);
bool webp_format_lower_encode(Graph *graph, View planes, const EncodeOptions *options,
                              size_t capacity, View *stream);
GBytes *webp_format_encode_alpha(const Image *alpha, GError **error);
GBytes *webp_format_complete(Encoded stream, GBytes *alpha, const Metadata *metadata);
bool webp_format_can_interrupt(const Image *shape, const EncodeOptions *options);
size_t webp_format_encoder_bytes(const Image *shape, const EncodeOptions *options);
