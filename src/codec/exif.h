/* What prismd takes from EXIF data. */
#pragma once

#include "codec/codec.h"

/* Whether the bytes start with the label that precedes EXIF data in a JPEG segment. */
bool exif_has_label(Encoded exif);

/* The data without its label, which is optional. NULL if it does not start as TIFF does. */
GBytes *exif_copy(Encoded exif);

/* 1 to 8; 1 if the data is broken or does not say. The label is optional. */
int32_t exif_orientation(Encoded exif);
