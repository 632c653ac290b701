/* The changes to a canvas's geometry that one operation each needs. The rest are in canvas.h. */
#pragma once

#include "ops/canvas.h"

/* Turns the image about its centre, clockwise, into a frame of this size. `colour` fills what it
 * leaves uncovered, as in canvas_pad. */
void canvas_turn(Canvas *canvas, double radians, int32_t width, int32_t height,
                 const uint8_t *colour);

/* Gives each square of this side, counted from the top left, the mean of the pixels in it. */
void canvas_pixelate(Canvas *canvas, int32_t side);
