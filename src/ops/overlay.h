/* Lays a mark over the image: a picture, or a mask through which one colour shows. */
#pragma once

#include "ops/gravity.h"
#include "ops/operation.h"

/* Where a mark goes along one axis of an image. Each number is within half of int32_t's range. */
typedef struct {
    int32_t start, size;
    int32_t period; /* of its copies; 0 for a lone one */
} MarkAxis;

typedef struct {
    MarkAxis across, down;
} MarkArea;

/* The rows of these arguments in an operation's table, in this order from `first` on. */
enum { PLACEMENT_X, PLACEMENT_Y, PLACEMENT_TILE, PLACEMENT_COUNT };
/* clang-format off */
#define PLACEMENT_ARGUMENTS(first, thing)                                                          \
    [first] = {"x", ARGUMENT_INTEGER, -IMAGE_MAX_SIDE, IMAGE_MAX_SIDE, .fallback = "0",            \
               .summary = "Moves the " thing " right, or left from an eastern gravity"},           \
    {"y", ARGUMENT_INTEGER, -IMAGE_MAX_SIDE, IMAGE_MAX_SIDE, .fallback = "0",                      \
     .summary = "Moves the " thing " down, or up from a southern gravity"},                        \
    {"tile", ARGUMENT_BOOLEAN, .fallback = "false",                                                \
     .summary = "Repeats the " thing " all over the image, with x and y as the gaps"}
/* clang-format on */

/* `values` are those of PLACEMENT_ARGUMENTS. */
bool placement_check(const Value *values, GError **error);
MarkArea placement_find(const Canvas *canvas, Size size, Gravity gravity, const Value *values);

/* A canvas in the graph of `picture`, of pixels that outlive that. */
Canvas overlay_borrow(const Canvas *picture, Image pixels);
/* Scales `mark` to its placement. With a `colour`, which is RGB, the mark is a mask. */
void overlay_lay(Canvas *canvas, Canvas *mark, MarkArea placement, double opacity,
                 const uint8_t *colour);
