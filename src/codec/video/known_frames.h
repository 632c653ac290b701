/* Small videos that are built in. */
#pragma once

#include "image/video.h"

/* Sets all of Vp8Frame's state back to its defaults. */
Video *known_vp8_reset(void);

typedef struct {
    Video *video;
    const char
        *digest; /* the SHA-1 of its video_planes, one after the other, with zeroed padding */
} KnownPicture;

/* For trying a decoder out. The caller frees the video. */
KnownPicture known_picture(VideoCodec codec, int32_t depth);
