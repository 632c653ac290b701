#include "ops/curve.h"

#include <float.h>

enum { FRACTION_BITS = FLT_MANT_DIG - 1 };

/* The segments cover 2^-octaves to 1, with 2^bits of them to an octave. One more, through the
 * origin, serves all below. */
typedef struct {
    int32_t octaves, bits;
    double first_slope;
} Spacing;

static const double SRGB_SLOPE = 12.92, SRGB_OFFSET = 0.055, SRGB_EXPONENT = 2.4;

double curve_at(Curve curve, double x) {
    switch (curve.shape) {
    case CURVE_SRGB_TO_LINEAR:
        return x <= 0.04045 ? x / SRGB_SLOPE
                            : pow((x + SRGB_OFFSET) / (1 + SRGB_OFFSET), SRGB_EXPONENT);
    case CURVE_LINEAR_TO_SRGB:
        return x <= 0.0031308 ? x * SRGB_SLOPE
                              : (1 + SRGB_OFFSET) * pow(x, 1 / SRGB_EXPONENT) - SRGB_OFFSET;
    default:
        return pow(x, curve.exponent);
    }
}

static Spacing power_spacing(double exponent, uint32_t top) {
    const double tolerance = 0.25 / top;
    /* Smaller inputs are rounding errors of the matrices, which a steep curve would reveal. */
    const double most_octaves = top == UINT8_MAX ? 22 : 40;
    /* Over a width w, a level strays by w / 2 times the slope, and a chord by w^2 / 8 times the
     * second derivative. */
    const double segments = top == UINT8_MAX ? exponent / 2 / tolerance
                                             : sqrt(exponent * fabs(exponent - 1) / 8 / tolerance);
    return (Spacing){(int32_t)MIN(ceil(-log2(2 * tolerance) / exponent), most_octaves),
                     (int32_t)ceil(log2(MAX(segments, 1))), 0};
}

static float start_of(MapCurve layout, int32_t segment) {
    const int32_t bits = (layout.first + segment) << layout.shift;
    float start;
    memcpy(&start, &bits, sizeof start);
    return start;
}

static MapCurve layout_for(Spacing spacing) {
    const int32_t shift = FRACTION_BITS - spacing.bits;
    return (MapCurve){0, shift, (map_bits(ldexpf(1, -spacing.octaves)) >> shift) - 1};
}

/* Finds where each level of a curve ends, which is far less work than a power for each
 * segment. */
static GBytes *make_levels(Curve curve, Spacing spacing) {
    const MapCurve layout = layout_for(spacing);
    const size_t count = align_up((size_t)map_segment_index(layout, 1) + 1, sizeof(MapStage));
    uint8_t *levels = g_malloc(count);
    const Curve inverse = curve.shape == CURVE_POWER
                              ? (Curve){CURVE_POWER, 1 / curve.exponent, false}
                              : (Curve){.shape = CURVE_SRGB_TO_LINEAR};
    size_t start = 0;
    for (int32_t level = 0; level <= UINT8_MAX; level++) {
        const float limit = (float)curve_at(inverse, (level + 0.5) / UINT8_MAX);
        const int32_t nearest = (map_bits(limit) + (1 << layout.shift) / 2) >> layout.shift;
        const size_t end = level == UINT8_MAX ? count : (size_t)MAX(nearest - layout.first, 1);
        memset(levels + start, curve.inverted ? UINT8_MAX - level : level, end - start);
        start = end;
    }
    return g_bytes_new_take(levels, count);
}

static GBytes *make_segments(Curve curve, Spacing spacing) {
    const MapCurve layout = layout_for(spacing);
    const int32_t last = map_segment_index(layout, 1);
    const size_t count = align_up((size_t)last + 1, 2);
    MapSegment *segments = g_new0(MapSegment, count);
    segments[0].slope = (float)spacing.first_slope;
    double x = start_of(layout, 1), y = curve_at(curve, x);
    for (int32_t index = 1; index < last; index++) {
        const double next_x = start_of(layout, index + 1), next_y = curve_at(curve, next_x);
        const double slope = (next_y - y) / (next_x - x);
        segments[index] = (MapSegment){(float)slope, (float)(y - slope * x)};
        x = next_x;
        y = next_y;
    }
    segments[last].intercept = (float)y;
    return g_bytes_new_take(segments, count * sizeof *segments);
}

static Spacing spacing_for(Curve curve, uint32_t top) {
    switch (curve.shape) {
    case CURVE_SRGB_TO_LINEAR:
        return (Spacing){5, 8, 1 / SRGB_SLOPE};
    case CURVE_LINEAR_TO_SRGB:
        return top == UINT8_MAX ? (Spacing){13, 8, 0} : (Spacing){9, 7, SRGB_SLOPE};
    default:
        return power_spacing(curve.exponent, top);
    }
}

static GBytes *make_table(Curve curve, Spacing spacing, uint32_t top) {
    return top == UINT8_MAX ? make_levels(curve, spacing) : make_segments(curve, spacing);
}

/* The sRGB curves never vary, so they are made once. */
static GBytes *table_for(Curve curve, Spacing spacing, uint32_t top) {
    static GBytes *made[CURVE_LINEAR_TO_SRGB + 1][2];
    if (curve.shape == CURVE_POWER || curve.inverted)
        return make_table(curve, spacing, top);
    GBytes **kept = &made[curve.shape][top == UINT8_MAX];
    if (g_once_init_enter(kept))
        g_once_init_leave(kept, make_table(curve, spacing, top));
    return g_bytes_ref(*kept);
}

MapCurve curve_write(Curve curve, uint32_t top, GByteArray *table) {
    const Spacing spacing = spacing_for(curve, top);
    g_autoptr(GBytes) segments = table_for(curve, spacing, top);
    MapCurve written = layout_for(spacing);
    written.offset = table->len;
    g_byte_array_append(table, g_bytes_get_data(segments, NULL), (guint)g_bytes_get_size(segments));
    return written;
}

static GBytes *make_intake(Curve curve) {
    float values[UINT8_MAX + 1];
    for (int32_t level = 0; level <= UINT8_MAX; level++)
        values[level] = (float)curve_at(curve, (double)level / UINT8_MAX);
    return g_bytes_new(values, sizeof values);
}

void curve_write_intake(Curve curve, GByteArray *table) {
    static GBytes *srgb;
    const bool is_srgb = curve.shape == CURVE_SRGB_TO_LINEAR;
    if (is_srgb && g_once_init_enter(&srgb))
        g_once_init_leave(&srgb, make_intake(curve));
    g_autoptr(GBytes) values = is_srgb ? g_bytes_ref(srgb) : make_intake(curve);
    g_byte_array_append(table, g_bytes_get_data(values, NULL), (guint)g_bytes_get_size(values));
}
