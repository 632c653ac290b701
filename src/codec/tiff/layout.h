/* The sizes in a TIFF that prismd writes. The daemon needs them too, and has no libtiff. */
#pragma once

#include "codec/muxer.h"

extern const Muxer tiff_muxer;

size_t tiff_packed_row_bytes(const Image *shape);
int32_t tiff_strip_rows(const Image *shape);
size_t tiff_strip_bytes(const Image *shape);
size_t tiff_largest_file(const Image *shape, const EncodeOptions *options);
