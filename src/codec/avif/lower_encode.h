/* AVIF encoding as a step. */
#pragma once

#include "codec/codec.h"

/* As Codec.lower_encode. */
bool avif_format_lower_encode(Graph *graph, View planes, const EncodeOptions *options,
                              size_t capacity, View *stream);
