/* Reads an array of two to four dimensions as an image, or as a stack of them. */
#pragma once

#include "codec/library.h"

bool npy_read_header(Encoded input, ImageHeader *header, GError **error);
bool npy_decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                GError **error);
