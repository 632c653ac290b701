#pragma once

#include "image/resample.h"

/* All of the source to all of the target. */
static inline ResampleScale resample_whole(int32_t source_size, int32_t scaled_size) {
    return (ResampleScale){source_size, 0, (float)source_size, scaled_size, 0, scaled_size};
}
