/* What prismd takes from EXIF data, and changes in it. */
#pragma once

#include "codec/codec.h"

/* Precedes EXIF data in a JPEG segment, with its terminating zero. */
#define EXIF_LABEL "Exif\0"

bool exif_has_label(Encoded exif);

/* The data without its label, which is optional. NULL if it does not start as TIFF does. */
GBytes *exif_copy(Encoded exif);

/* 1 to 8; 1 if the data is broken or does not say. The label is optional. */
int32_t exif_orientation(Encoded exif);

/* A copy, without the label, that is true of a processed, upright image. NULL if the data is broken
 * or nothing is left of it. */
GBytes *exif_without_stale(Encoded exif);
