#include "ops/gravity.h"

enum { COMPASS_SIDE = 3, GRAVITY_SMART = COMPASS_SIDE * COMPASS_SIDE };

/* Row by row, as on a map. */
const char *const GRAVITY_NAMES[] = {"northwest", "north", "northeast", "west",  "center", "east",
                                     "southwest", "south", "southeast", "smart", NULL};

bool gravity_check(const Value *value, GError **error) {
    return value->keyword != GRAVITY_SMART ||
           fail(error, ERROR_NOT_IMPLEMENTED,
                "gravity smart is not in this version; use center or a compass point");
}

Gravity gravity_of(const Value *value) {
    return (Gravity){(Alignment)(value->keyword % COMPASS_SIDE),
                     (Alignment)(value->keyword / COMPASS_SIDE)};
}

int32_t align_start(Alignment alignment, int32_t outer, int32_t inner) {
    const int32_t spare = outer - inner;
    return alignment == ALIGN_START ? 0 : alignment == ALIGN_CENTRE ? spare / 2 : spare;
}
