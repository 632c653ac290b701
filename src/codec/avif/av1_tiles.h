/* The tiles of an AV1 frame, and the profile and level that hold it. Sections are those of the AV1
 * specification. */
#pragma once

#include "image/av1_encoding.h"

/* How often a side is halved into tiles, and the bounds of section 5.9.15 on that. */
typedef struct {
    int32_t count, least, most;
} Av1Splits;

/* Sets all that follows from the width and the height. */
void av1_divide_frame(Av1Encoding *encoding);
uint8_t av1_profile(const Av1Encoding *encoding);
/* As seq_level_idx. */
uint8_t av1_level(const Av1Encoding *encoding);
Av1Splits av1_column_splits(const Av1Encoding *encoding);
Av1Splits av1_row_splits(const Av1Encoding *encoding);
