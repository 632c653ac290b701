/* XMP that is too long for one segment of a JPEG. Some properties then lie in a second packet,
 * which is cut into pieces and named by its MD5 digest (XMP specification, part 3). */
#pragma once

#include "format/encoded.h"

/* Merges the file's second packet into `xmp`, its first, unless a piece is missing. */
void jpeg_merge_extended_xmp(Encoded file, GBytes **xmp);

/* The bodies of the APP1 segments that hold `xmp`, which may be empty, as GBytes. NULL if it is
 * too long for one and cannot be divided. */
GPtrArray *jpeg_xmp_segments(Encoded xmp);
