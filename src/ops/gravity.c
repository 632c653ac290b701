#include "ops/gravity.h"

#include "image/image.h"

#include <math.h>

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
    if (value->keyword == NO_KEYWORD)
        return (Gravity){{ALIGN_POINT, value->numbers.items[0]},
                         {ALIGN_POINT, value->numbers.items[1]}};
    if (gravity_is_smart(value))
        return (Gravity){.x.kind = ALIGN_CENTRE, .y.kind = ALIGN_CENTRE};
    return (Gravity){.x.kind = (AlignKind)(value->keyword % COMPASS_SIDE),
                     .y.kind = (AlignKind)(value->keyword / COMPASS_SIDE)};
}

int32_t align_moved(Alignment alignment, int32_t outer, int32_t inner, int32_t offset) {
    const int32_t spare = outer - inner;
    if (alignment.kind == ALIGN_POINT)
        return clamp32((int32_t)ceil(alignment.point * outer - (inner + 1) / 2.0) + offset,
                       MIN(spare, 0), MAX(spare, 0));
    return alignment.kind == ALIGN_START    ? offset
           : alignment.kind == ALIGN_CENTRE ? spare / 2 + offset
                                            : spare - offset;
}

int32_t align_start(Alignment alignment, int32_t outer, int32_t inner) {
    return align_moved(alignment, outer, inner, 0);
}
