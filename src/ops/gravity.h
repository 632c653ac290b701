/* Where a window lies in a larger picture, or a picture in a larger frame. */
#pragma once

#include "ops/argument.h"

typedef enum { ALIGN_START, ALIGN_CENTRE, ALIGN_END, ALIGN_POINT } AlignKind;

typedef struct {
    AlignKind kind;
    double point; /* the share of the outer side at which the inner one's middle lies, if it can */
} Alignment;

typedef struct {
    Alignment x, y;
} Gravity;

/* The second is the first and "smart". */
extern const char *const COMPASS_NAMES[], *const GRAVITY_NAMES[];

/* Each takes the value of an ARGUMENT_POINT with one of those lists. Where there is nothing to
 * choose between, smart is the centre. */
bool gravity_is_smart(const Value *value);
Gravity gravity_of(const Value *value);

/* Where `inner` positions start among `outer`. An odd one left over goes after them. */
int32_t align_start(Alignment alignment, int32_t outer, int32_t inner);
/* Likewise, and moved on by `offset`, or back by it from the end. With a point, it is the point
 * that moves, so the edges still hold. */
int32_t align_moved(Alignment alignment, int32_t outer, int32_t inner, int32_t offset);

/* side * to / from, rounded to nearest, and at least 1. */
static inline int64_t scale_side(int64_t side, int64_t to, int64_t from) {
    return MAX((2 * side * to + from) / (2 * from), 1);
}
