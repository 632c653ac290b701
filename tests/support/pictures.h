/* Kinds of picture that take an encoder down different paths. */
#pragma once

#include "image/image.h"

typedef enum {
    PICTURE_NOISE,
    PICTURE_FLAT,
    PICTURE_GRAIN,  /* a gradient, with grain of every strength */
    PICTURE_TILES,  /* matches at many distances */
    PICTURE_SPECKS, /* few symbols, between long runs */
    PICTURE_BANDS,  /* noise beside smooth rows */
    PICTURE_TEXT,   /* thin strokes at full contrast */
    PICTURE_COUNT,
} Picture;

/* `pixels` is an interleaved shape. The caller frees the data. */
Image picture_draw(Image pixels, Picture picture, uint32_t seed);
/* Copies whole pixels to planes of the same size. */
void picture_split(const Image *pixels, const Image *planes);
