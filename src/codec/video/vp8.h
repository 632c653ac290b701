/* Checks a VP8 key frame's header, and makes the frame safe for a video decoder. */
#pragma once

#include "image/video.h"

/* `frame` starts with a key frame's valid tag, start code and size. NULL if a partition is missing,
 * or if decoders may disagree about the frame. The video has libwebp's colours. */
Video *vp8_read_video(Encoded frame);

/* Appends the frame with noise after each partition, so that no decoder runs out of data. */
void vp8_write_padded(const Video *video, GByteArray *bytes);
