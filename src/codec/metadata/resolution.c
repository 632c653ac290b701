#include "codec/metadata/resolution.h"

#include <math.h>

static const double UNITS_PER_INCH[] = {
    [UNIT_NONE] = 1, [UNIT_INCH] = 1, [UNIT_CENTIMETRE] = 2.54, [UNIT_METRE] = 0.0254};
/* What PNG's 31 bits of pixels per metre can hold. */
static const double LEAST_DPI = 0.0254, MOST_DPI = 5e7;

static Resolution ratio_of(double x, double y) {
    const bool fits = x == floor(x) && y == floor(y) && fmax(x, y) <= UINT16_MAX;
    const double scale = fits ? 1 : UINT16_MAX / fmax(x, y);
    x = round(x * scale);
    y = round(y * scale);
    return x != y && fmin(x, y) >= 1 ? (Resolution){x, y, .is_ratio = true} : (Resolution){0};
}

/* PNG can state 300 dpi only as 11,811 pixels per metre, which is 299.9994. */
static double per_inch(double count, ResolutionUnit unit) {
    const double exact = count * UNITS_PER_INCH[unit], whole = round(exact);
    return unit == UNIT_METRE && fabs(whole / UNITS_PER_INCH[unit] - count) < 1 ? whole : exact;
}

Resolution resolution_from(double x, double y, ResolutionUnit unit) {
    if (!(x > 0 && y > 0 && isfinite(x + y)) || unit < UNIT_NONE || unit > UNIT_METRE)
        return (Resolution){0};
    if (unit == UNIT_NONE)
        return ratio_of(x, y);
    x = per_inch(x, unit);
    y = per_inch(y, unit);
    return fmin(x, y) >= LEAST_DPI && fmax(x, y) <= MOST_DPI ? (Resolution){.x = x, .y = y}
                                                             : (Resolution){0};
}

Density resolution_density(Resolution resolution, ResolutionUnit unit) {
    const double units = resolution.is_ratio ? 1 : UNITS_PER_INCH[unit];
    return (Density){(uint32_t)lround(resolution.x / units),
                     (uint32_t)lround(resolution.y / units)};
}
