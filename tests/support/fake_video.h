/* Video engines for a fake GPU, which decode with libwebp and libheif and misbehave on cue.
 *
 * TEST_VIDEO=full has no room for a decoder, and TEST_VIDEO=wrong gets every picture wrong.
 * A picture that is 666 pixels wide is reported as damaged, and one of 668 breaks its decoder. */
#pragma once

#include "image/backend.h"

extern const VideoEngines FAKE_VIDEO_ENGINES;
