/* Decodes a HEIC's frames on the CPU, to the pixels that a video decoder and PRIMITIVE_YUV give. */
#pragma once

#include "codec/heic/reader.h"
#include "image/video.h"

/* `target` is as for Library.decode. */
bool heic_decode_tiles(const HeicReader *reader, const Video *video, size_t helper_threads,
                       const Image *target, GError **error);
