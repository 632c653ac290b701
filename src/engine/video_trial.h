/* Tries out what prismd relies on and no driver promises, on each card and before any request. */
#pragma once

#include "image/backend.h"

/* Whether the decoder gets a known picture right although it is smaller than the decoder's largest,
 * and for HEVC, whether it reports a picture that is cut off. */
bool video_trial(const VideoEngines *engines, VideoDecoder *decoder, GError **error);
