/* A request's own second images, which operations name. */
#pragma once

#include "ops/canvas.h"

/* A list ends with a NULL name. */
struct SecondCanvas {
    const char *name;
    Canvas canvas; /* upright, and in the same graph; an operation works on a copy */
};

/* Every name that an operation has is in the list. */
static inline const Canvas *canvas_second(const Canvas *canvas, const char *name) {
    const SecondCanvas *second = canvas->seconds;
    while (g_ascii_strcasecmp(second->name, name) != 0)
        second++;
    return &second->canvas;
}
