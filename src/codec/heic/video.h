/* A HEIC's primary picture as HEVC frames, found without libheif. A picture that this accepts is
 * decoded from those frames on both back ends. */
#pragma once

#include "codec/library.h"
#include "image/video.h"

/* NULL unless the picture is one coded item or a grid of like ones, in opaque colour, and is what
 * `header` describes. Takes time in proportion to the file. */
Video *heic_read_video(Encoded file, const ImageHeader *header);
