/* Checks the headers of HEVC still pictures. Each function returns false for what is damaged, and
 * for what HevcParameters cannot describe. */
#pragma once

#include "codec/video/matrix.h"
#include "image/video.h"

typedef struct {
    VideoFormat format;
    HevcParameters parameters;
    int32_t shown_width, shown_height; /* the conformance window, which starts at the top left */
    YuvCoding coding;
    int32_t pps_id;
} HevcStream;

bool hevc_read_sets(const HevcSets *sets, HevcStream *stream);

/* Whether the unit is the first slice of an IDR picture. */
bool hevc_check_slice(const HevcStream *stream, Encoded unit);

/* With no frames yet, the size of one tile, and no matrix. */
Video *hevc_new_video(const HevcStream *stream);
