/* How densely an image's pixels are printed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is unknown. */
typedef struct {
    double x, y;       /* pixels per inch */
    gboolean is_ratio; /* they are whole numbers of 16 bits with no unit, and give only the shape */
    int32_t unused;    /* in place of padding */
} Resolution;

/* The first three have the codes of TIFF and EXIF. */
typedef enum { UNIT_NONE = 1, UNIT_INCH, UNIT_CENTIMETRE, UNIT_METRE } ResolutionUnit;

/* From pixels per unit. Unknown if the numbers are impossible or say nothing. */
Resolution resolution_from(double x, double y, ResolutionUnit unit);

typedef struct {
    uint32_t x, y;
} Density;

/* In whole pixels per unit. A ratio stays as it is. */
Density resolution_density(Resolution resolution, ResolutionUnit unit);

static inline bool resolution_is_known(Resolution resolution) {
    return resolution.x > 0;
}

/* As TIFF and EXIF would state it. */
static inline ResolutionUnit resolution_unit(Resolution resolution) {
    return resolution.is_ratio ? UNIT_NONE : UNIT_INCH;
}

/* The first if it has a unit or the second is unknown. */
static inline Resolution resolution_prefer(Resolution first, Resolution second) {
    return (resolution_is_known(first) && !first.is_ratio) || !resolution_is_known(second) ? first
                                                                                           : second;
}
