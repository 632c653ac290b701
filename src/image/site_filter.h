/* A kernel that the operator wrote. It reads all planes of a window, and writes all planes of a
 * pixel. Only a GPU runs it. */
#pragma once

#include "image/border.h"

/* What the compiler calls the file, whatever its path. */
#define SITE_FILE_NAME "filter.cu"
/* Likewise for the kernel that prismd puts after it, which has the file's last line. */
#define SITE_WRAPPER_NAME "wrapper.cu"

enum {
    SITE_FILTER_TILE_WIDTH = 32,
    SITE_FILTER_TILE_HEIGHT = 16,
    SITE_FILTER_THREADS = 256,
    SITE_FILTER_MAX_RADIUS = 16, /* at which a tile of floats, with its halo, takes 48 KiB */
    SITE_FILTER_MAX_ARGUMENTS = 15,
};

typedef struct {
    int32_t variant;       /* as Backend.load_filter gave it */
    float worst_unit_work; /* as measured with the slowest arguments */
    int32_t radius;
    Border border;
    bool premultiplied; /* otherwise each pixel keeps its alpha */
    float arguments[SITE_FILTER_MAX_ARGUMENTS];
} SiteFilter;
