/* The two halves of a question (ops/question.h): what differs from the top left pixel? */
#pragma once

#include "ops/canvas.h"

void trim_ask(Canvas *canvas, double levels);
/* `rows` has an entry for each row of the canvas. If none differs, the windows hold all of it. */
void trim_read_answer(const Canvas *canvas, const RowBounds *rows, Interval *x, Interval *y);
