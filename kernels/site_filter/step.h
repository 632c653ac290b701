// Stands in for image/step.h, so that compiling a filter needs no other primitive's header. The
// host defines the offsets.
#pragma once

#include "image/image.h"
#include "image/site_filter.h"

union Step {
    struct {
        char before_source[STEP_SOURCE_OFFSET];
        Image source;
    };
    struct {
        char before_target[STEP_TARGET_OFFSET];
        Image target;
    };
    struct {
        char before_filter[STEP_FILTER_OFFSET];
        SiteFilter site_filter;
    };
};
