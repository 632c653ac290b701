/* What the writer learns from the YUV and alpha planes of an 8-bit picture, and does to them. */
#pragma once

#include <avif/avif.h>
#include <stdbool.h>

/* Whether so much of what is visible is flat that the picture is a drawing or a screenshot. */
bool avif_planes_are_graphic(const avifImage *image);

/* Replaces the colour under full transparency with one that costs next to nothing to encode. */
void avif_planes_flatten_hidden(const avifImage *image);
