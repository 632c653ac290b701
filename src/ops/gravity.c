#include "ops/gravity.h"

enum { COMPASS_SIDE = 3, GRAVITY_SMART = COMPASS_SIDE * COMPASS_SIDE };

/* Row by row, as on a map. */
#define COMPASS_POINTS                                                                             \
    "northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast"

const char *const COMPASS_NAMES[] = {COMPASS_POINTS, NULL};
const char *const GRAVITY_NAMES[] = {COMPASS_POINTS, "smart", NULL};

bool gravity_is_smart(const Value *value) {
    return value->keyword == GRAVITY_SMART;
}

Gravity gravity_of(const Value *value) {
    if (gravity_is_smart(value))
        return (Gravity){ALIGN_CENTRE, ALIGN_CENTRE};
    return (Gravity){(Alignment)(value->keyword % COMPASS_SIDE),
                     (Alignment)(value->keyword / COMPASS_SIDE)};
}

int32_t align_start(Alignment alignment, int32_t outer, int32_t inner) {
    const int32_t spare = outer - inner;
    return alignment == ALIGN_START ? 0 : alignment == ALIGN_CENTRE ? spare / 2 : spare;
}
