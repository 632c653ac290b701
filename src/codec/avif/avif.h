/* AVIF through libavif: what its reader and writer share. */
#pragma once

#include "codec/playback.h"

#include <avif/avif.h>

extern const Library avif_library;

bool avif_format_read_header(Encoded input, ImageHeader *header, GError **error);
void avif_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
bool avif_format_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                        const Image *target, GError **error);
FramePlayer avif_format_play;
GBytes *avif_format_encode(const Image *source, const EncodeOptions *options, GError **error);

/* Lets libavif read or write the pixels of an interleaved RGB or RGBA image in place. */
avifRGBImage avif_format_view(const avifImage *coded, const Image *pixels);
/* The library's most exact words for a failure. */
const char *avif_format_reason(avifResult result, const avifDiagnostics *diagnostics);
