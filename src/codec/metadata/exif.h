/* What prismd takes from EXIF data, and changes in it. */
#pragma once

#include "codec/library.h"

/* Precedes EXIF data in a JPEG segment, with its terminating zero. */
#define EXIF_LABEL "Exif\0"

bool exif_has_label(Encoded exif);

/* Whether TIFF's byte order mark is there. */
bool exif_starts_at(Encoded bytes, size_t offset);
/* The label is optional. Empty if the data does not start as TIFF does. */
Encoded exif_without_label(Encoded exif);
/* A copy of that, or NULL. */
GBytes *exif_copy(Encoded exif);

typedef struct {
    int32_t orientation; /* 1 to 8 */
    bool is_adobe_rgb;
    Resolution resolution;
} ExifFacts;

/* What is broken or absent gets its default. The label is optional. */
ExifFacts exif_facts(Encoded exif);
/* Of a tag in the first directory; NULL if there is none. */
GBytes *exif_text(Encoded exif, uint16_t tag);

/* A copy, without the label, that is true of a processed, upright image, which is in sRGB or else
 * has a profile. NULL if the data is broken or nothing is left of it. */
GBytes *exif_without_stale(Encoded exif, bool is_srgb);
/* Likewise, with nothing but the copyright notice and the artist. */
GBytes *exif_only_copyright(Encoded exif);
/* A copy that states this resolution, or none if it is unknown. `exif` may be empty. NULL if
 * nothing is left. */
GBytes *exif_with_resolution(Encoded exif, Resolution resolution);
