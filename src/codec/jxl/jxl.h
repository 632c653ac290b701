/* JPEG XL through libjxl: the parts of its codec. */
#pragma once

#include "codec/playback.h"

#include <jxl/types.h>
#include <jxl/version.h>

#define HAS_LIBJXL_0_9 (JPEGXL_MAJOR_VERSION > 0 || JPEGXL_MINOR_VERSION >= 9)

/* An Exif box starts with the distance to its data. */
enum { JXL_FORMAT_EXIF_OFFSET_BYTES = 4 };

extern const Library jxl_library;

JxlPixelFormat jxl_format_layout(const Image *pixels);

bool jxl_format_read_header(Encoded input, ImageHeader *header, GError **error);
void jxl_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
bool jxl_format_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                       const Image *target, GError **error);
FramePlayer jxl_format_play;
GBytes *jxl_format_encode(const Image *source, const EncodeOptions *options, GError **error);
