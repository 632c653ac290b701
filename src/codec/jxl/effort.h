/* libjxl's effort for each of ours. The daemon needs it too, and has no libjxl. */
#pragma once

#include "codec/library.h"

/* From this one on, libjxl compares its result with the source, at a great cost in memory. */
enum { JXL_FORMAT_FIRST_COMPARING_EFFORT = 8 };

/* Below 3, files grow much more than the time shrinks. */
static inline int32_t jxl_format_effort(const EncodeOptions *options) {
    static const int32_t EFFORTS[CODEC_MAX_EFFORT] = {3, 5, 6, 7, 7, 7, 8, 8, 9};
    return EFFORTS[clamp32(options->effort, 1, CODEC_MAX_EFFORT) - 1];
}
