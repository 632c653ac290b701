/* A second chance for a PNG whose picture data libpng has refused. */
#pragma once

#include "codec/codec.h"

typedef enum {
    PNG_BEYOND_MENDING,
    PNG_WHOLE,   /* the stream is complete, and its checksum or those of its chunks vouch for it */
    PNG_CUT_OFF, /* it ends early, and nothing says that it is wrong up to there */
} PngCondition;

/* Unless it is beyond mending, `mended` becomes a file that holds as much of the stream as there
 * is, with right checksums. It is hardly longer than `file`. An interruption ends the work. */
PngCondition png_mend(Encoded file, const Image *shape, GBytes **mended);
