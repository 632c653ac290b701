/* libvips's blur and sharpening, which imgproxy uses, made of prismd's primitives. */
#pragma once

#include "ops/canvas.h"

enum { FILTERS_MAX_SIGMA = 300 };

void blur_like_libvips(Canvas *canvas, double sigma);
void sharpen_like_libvips(Canvas *canvas, double sigma);
