/* A frame as NVDEC takes it. The driver's own parser never sees a file. */
#pragma once

#include "image/video.h"

#include <cuda.h>

#include <ffnvcodec/dynlink_cuviddec.h>

/* All but its surface. `bytes` is overwritten with the stream that `picture` points to. */
void nvdec_describe_frame(const Video *video, uint32_t index, GByteArray *bytes,
                          CUVIDPICPARAMS *picture);
