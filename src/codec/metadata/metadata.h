/* Metadata on its way from one file into another. */
#pragma once

#include "codec/library.h"

bool metadata_has_parts(const Metadata *metadata);
/* Of the three parts together. */
size_t metadata_bytes(const Metadata *metadata);

/* Fits EXIF and XMP to a processed, upright image that is in sRGB, or else has a profile. The
 * orientation becomes 1, and previews, dimensions and descriptions of colours and of attached
 * images go. So does a part that cannot be read. Replaces the parts, which `metadata` must own. */
void metadata_drop_stale(Metadata *metadata, bool is_srgb);
