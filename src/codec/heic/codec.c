/* HEIC's part in the daemon. */
#include "codec/codec.h"

#include "codec/heic/video.h"

const Codec heic_codec = {.read_video = heic_read_video};
