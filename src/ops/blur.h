#pragma once

#include "ops/canvas.h"

/* The operation blur, on a canvas of integers. */
bool canvas_blur(Canvas *canvas, double sigma, Border border, GError **error);
