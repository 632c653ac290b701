/* TIFF through libtiff: the parts of its codec. */
#pragma once

#include "codec/library.h"

extern const Library tiff_library;

bool tiff_format_read_header(Encoded input, ImageHeader *header, GError **error);
bool tiff_format_read_page(Encoded input, int32_t page, ImageHeader *header, GError **error);
void tiff_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
bool tiff_format_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                        const Image *target, GError **error);
GBytes *tiff_format_encode(const Image *source, const EncodeOptions *options, GError **error);
