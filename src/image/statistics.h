/* What the statistics primitive finds in planes of straight colour. Its target is an
 * image_of_bytes that holds one Statistics. */
#pragma once

#include "image/image.h"

enum { STATISTICS_BINS = 256 };

/* Of equal samples, the first in reading order. */
typedef struct {
    uint16_t level, x, y;
} Extremum;

typedef struct {
    uint64_t sum;
    uint32_t histogram[STATISTICS_BINS]; /* by a sample's high byte */
    Extremum minimum, maximum;
} PlaneStatistics;

typedef struct {
    PlaneStatistics planes[IMAGE_MAX_CHANNELS]; /* only the source's channels are written */
} Statistics;
