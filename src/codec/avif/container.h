/* The boxes of an AVIF file around a frame that the GPU encoded. */
#pragma once

#include "codec/library.h"

/* As Codec.complete. */
GBytes *avif_format_complete(Encoded stream, GBytes *alpha, const Metadata *metadata);
