/* Where a window lies in a larger picture, or a picture in a larger frame. */
#pragma once

#include "ops/argument.h"

typedef enum { ALIGN_START, ALIGN_CENTRE, ALIGN_END } Alignment;

typedef struct {
    Alignment x, y;
} Gravity;

extern const char *const GRAVITY_NAMES[];

/* Each takes the value of an argument whose keywords are GRAVITY_NAMES. */
bool gravity_check(const Value *value, GError **error);
Gravity gravity_of(const Value *value);

/* Where `inner` positions start among `outer`. An odd one left over goes after them. */
int32_t align_start(Alignment alignment, int32_t outer, int32_t inner);
