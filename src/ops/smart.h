/* gravity=smart: puts a window where the picture draws the eye. */
#pragma once

#include "ops/canvas.h"

/* `x` and `y` say to what size the canvas will be scaled, and have centred windows, which this
 * moves. Returns false if it had to ask for the pixels first (ops/question.h). */
bool smart_place_window(Canvas *canvas, Scaling *x, Scaling *y);
