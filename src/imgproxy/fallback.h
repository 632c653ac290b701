/* The image that stands in for a source that cannot be had. */
#pragma once

#include "settings/settings.h"

typedef struct {
    GBytes *file;    /* NULL if there is none */
    unsigned status; /* 0 for that of the error */
    int64_t max_age_seconds;
} FallbackImage;

/* `fallback` starts zeroed. The caller releases its file, whatever the result. */
bool fallback_image_load(FallbackImage *fallback, const Settings *settings, GError **error);
/* Whether it stands in after this failure. It never hides a refusal by the server's own rules. */
bool fallback_image_covers(const FallbackImage *fallback, const GError *cause);
