#pragma once

#include "codec/codec.h"

/* Frames of one size in a format that has a muxer, each unlike the last. Aborts on failure. */
GBytes *sample_animation(Format format, int32_t frames, int32_t side);
