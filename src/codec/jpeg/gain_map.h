/* Finds the second picture that makes a JPEG HDR. Ultra HDR, ISO 21496-1 and Apple all list it in
 * the index of the Multi-Picture Format (CIPA DC-007), which also serves previews and stereo pairs.
 */
#pragma once

#include "format/encoded.h"

#define JPEG_PICTURE_INDEX_LABEL "MPF"

/* `index` is the body of that APP2 segment, inside `file`, or empty. */
bool jpeg_has_gain_map(Encoded file, Encoded index);
