// Stands in for image/step.h, so that compiling a filter needs no other primitive's header. The
// host defines the offsets.
#pragma once

#include "image/image.h"
#include "image/site_filter.h"

struct Step {
    char before_source[STEP_SOURCE_OFFSET];
    Image source;
    char before_target[STEP_TARGET_OFFSET - STEP_SOURCE_OFFSET - sizeof(Image)];
    Image target;
    char before_filter[STEP_FILTER_OFFSET - STEP_TARGET_OFFSET - sizeof(Image)];
    SiteFilter site_filter;
};
