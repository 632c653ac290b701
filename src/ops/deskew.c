/* deskew. A miniature holds the page as narrow upright strips. Sheared by the right angle, their
 * lines of text coincide, and the changes from row to row add up to the most. */
#include "ops/operation.h"
#include "ops/question.h"

/* The search runs on a lane's thread, so it is first made on rows that are binned. */
enum { MAX_STRIPS = 64, MAX_ROWS = 1024 };
enum { COARSE_BIN = 4, MAX_COARSE_STEPS = 128, FINE_BIN = 2, FINE_STEPS = 16 };

/* The lines of neighbouring columns need not meet, so overlapping quarters of the page vote. */
enum { PARTS = 7, PARTS_ACROSS = 4 };

/* Strips are shifted by quarters of a row. */
enum { PHASES = 4 };

/* In levels, so that a black rule counts for no more than a line of text. */
enum { MAX_CHANGE = 31 };

/* The phases' weights add up to 32. */
G_STATIC_ASSERT(MAX_STRIPS / PARTS_ACROSS * MAX_CHANGE * FINE_BIN * 32 <= INT16_MAX);

/* Text stands out from the other angles by far more than this. */
static const double LEAST_PROMINENCE = 2.5;
/* Less is not worth the blur of a turn. */
static const double LEAST_DEGREES = 0.08;

enum { LIMIT, BACKGROUND };

static const Argument DESKEW_ARGUMENTS[] = {
    [LIMIT] = {"limit", ARGUMENT_NUMBER, 1, 30, .fallback = "15",
               .summary = "The largest skew to look for, in degrees either way"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "For uncovered corners, as in pad"},
};

typedef struct {
    int32_t strips, rows, phases;
    double rows_per_strip; /* that a slope of 1 drops */
    int16_t changes[PHASES][MAX_STRIPS][MAX_ROWS];
} Strips;

/* A scanner's dark border is straight however the page lies, and would outweigh a few lines. */
static int32_t measure_border(const uint8_t *edge, ptrdiff_t step, int32_t rows) {
    enum { DARK = 96, MOST_SHARE = 8, BLUR = 2 };
    for (int32_t row = 0; row < rows / MOST_SHARE; row++) {
        if (edge[row * step] > DARK)
            return row > 0 ? row + BLUR : 0;
    }
    return 0;
}

/* The miniature lies on its side, so that a strip is a row. */
static void find_changes(const Image *miniature, double aspect, int32_t bin, int32_t stride,
                         Strips *strips) {
    strips->strips = miniature->height;
    strips->rows = (miniature->width - 2 * bin) / stride + 1;
    strips->phases = 1;
    strips->rows_per_strip = aspect * miniature->width / stride / miniature->height;
    for (int32_t strip = 0; strip < strips->strips; strip++) {
        const uint8_t *levels = image_row(miniature, 0, strip);
        const int32_t last = miniature->width - 1, top = measure_border(levels, 1, last),
                      bottom = last - measure_border(levels + last, -1, last);
        for (int32_t row = 0; row < strips->rows; row++) {
            int32_t change = 0;
            for (int32_t index = row * stride; index < row * stride + bin; index++)
                change +=
                    levels[clamp32(bin + index, top, bottom)] - levels[clamp32(index, top, bottom)];
            strips->changes[0][strip][row] =
                (int16_t)clamp32(change, -MAX_CHANGE * bin, MAX_CHANGE * bin);
        }
    }
}

/* By a quadratic B-spline, which blurs every phase alike, so that none is favoured. */
static void interpolate_phases(Strips *strips) {
    static const int16_t WEIGHTS[PHASES][3] = {{16, 16, 0}, {9, 22, 1}, {4, 24, 4}, {1, 22, 9}};
    strips->phases = PHASES;
    strips->rows -= 2;
    for (int32_t phase = PHASES - 1; phase >= 0; phase--) {
        const int16_t *weights = WEIGHTS[phase];
        for (int32_t strip = 0; strip < strips->strips; strip++) {
            const int16_t *whole = strips->changes[0][strip];
            for (int32_t row = 0; row < strips->rows; row++)
                strips->changes[phase][strip][row] =
                    (int16_t)(weights[0] * whole[row] + weights[1] * whole[row + 1] +
                              weights[2] * whole[row + 2]);
        }
    }
}

typedef struct {
    int32_t first, count;
} Part;

static double score(const Strips *strips, Part part, double slope) {
    int16_t sums[MAX_ROWS] = {0};
    const int32_t rows = strips->rows, phases = strips->phases;
    for (int32_t index = 0; index < part.count; index++) {
        const double shift = slope * (index - (part.count - 1) / 2.0) * strips->rows_per_strip;
        const int32_t steps = (int32_t)lround(shift * phases), phase = steps & (phases - 1);
        const int32_t drop = (steps - phase) / phases;
        const int16_t *changes = strips->changes[phase][part.first + index];
        for (int32_t row = MAX(-drop, 0); row < MIN(rows - drop, rows); row++)
            sums[row] = (int16_t)(sums[row] + changes[row + drop]);
    }
    int64_t energy = 0;
    for (int32_t row = 0; row < rows; row++)
        energy += (int64_t)sums[row] * sums[row];
    return (double)energy;
}

typedef struct {
    double slope, best, mean;
} Peak;

/* Among `steps` slopes on either side of `middle`, and between them by a parabola. */
static Peak find_peak(const Strips *strips, Part part, double middle, double step, int32_t steps) {
    Peak peak = {middle, 0, 0};
    for (int32_t index = -steps; index <= steps; index++) {
        const double found = score(strips, part, middle + index * step);
        if (found > peak.best)
            peak = (Peak){middle + index * step, found, peak.mean};
        peak.mean += found / (2 * steps + 1);
    }
    const double below = peak.best - score(strips, part, peak.slope - step),
                 above = peak.best - score(strips, part, peak.slope + step);
    if (below >= 0 && above >= 0 && below + above > 0)
        peak.slope += step * (below - above) / (below + above) / 2;
    return peak;
}

/* The mean slope of the heaviest set of peaks that agree. */
static double vote(const Peak peaks[PARTS], double tolerance) {
    double most = 0, slope = peaks[0].slope;
    for (const Peak *one = peaks; one < peaks + PARTS; one++) {
        double weight = 0, sum = 0;
        for (const Peak *other = peaks; other < peaks + PARTS; other++) {
            if (fabs(other->slope - one->slope) > tolerance)
                continue;
            weight += other->best - other->mean;
            sum += (other->best - other->mean) * other->slope;
        }
        slope = weight > most ? sum / weight : slope;
        most = MAX(most, weight);
    }
    return slope;
}

static double refine_slope(const Strips *strips, double slope) {
    const int32_t count = divide_up(strips->strips, PARTS_ACROSS);
    const double step = 0.5 / (strips->rows_per_strip * count);
    Peak peaks[PARTS];
    for (int32_t index = 0; index < PARTS; index++) {
        const Part part = {(strips->strips - count) * index / (PARTS - 1), count};
        peaks[index] = find_peak(strips, part, slope, step, FINE_STEPS);
    }
    return vote(peaks, step);
}

/* Clockwise, in radians; 0 if there are no lines. */
static double find_skew(const Image *miniature, double aspect, double limit) {
    if (miniature->width < 2 * COARSE_BIN)
        return 0;
    g_autofree Strips *strips = g_new(Strips, 1);
    find_changes(miniature, aspect, COARSE_BIN, COARSE_BIN, strips);
    /* However small the limit, the peak is judged against a wide range. */
    const double widest = tan(MAX(limit, G_PI / 12));
    const double step =
        MAX(1 / (strips->rows_per_strip * strips->strips), widest / MAX_COARSE_STEPS);
    const Peak coarse =
        find_peak(strips, (Part){0, strips->strips}, 0, step, (int32_t)ceil(widest / step));
    if (coarse.best <= LEAST_PROMINENCE * coarse.mean)
        return 0;
    find_changes(miniature, aspect, FINE_BIN, 1, strips);
    interpolate_phases(strips);
    const double skew = atan(refine_slope(strips, coarse.slope));
    return fabs(skew) <= limit + LEAST_DEGREES * G_PI / 180 ? skew : 0;
}

static void keep_first_frame(const Image *total G_GNUC_UNUSED, const Image *frame G_GNUC_UNUSED) {}

static void ask_for_strips(Canvas *canvas, const Image *shape) {
    static const uint8_t WHITE[3] = {255, 255, 255};
    const int32_t transposed = 5;
    canvas_resample(canvas, RESAMPLE_BOX, (Scaling){shape->height, {0, shape->height}},
                    (Scaling){shape->width, {0, shape->width}});
    canvas_orient(canvas, transposed);
    canvas_flatten(canvas, WHITE);
    canvas_to_grey(canvas);
    canvas_finish(canvas, 1, SAMPLE_U8);
    canvas_ask(canvas, canvas_planes(canvas), keep_first_frame);
}

static bool lower_deskew(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const int32_t width = canvas->width, height = canvas->height;
    Image miniature = image_planar(MIN(height, MAX_ROWS), MIN(width, MAX_STRIPS), 1, SAMPLE_U8);
    if (!(miniature.data = (uint8_t *)canvas_take_answer(canvas))) {
        ask_for_strips(canvas, &miniature);
        return true;
    }
    const double skew =
        find_skew(&miniature, (double)width / height, values[LIMIT].number * G_PI / 180);
    if (fabs(skew) >= LEAST_DEGREES * G_PI / 180)
        canvas_turn(canvas, -skew, width, height,
                    values[BACKGROUND].given ? values[BACKGROUND].colour : NULL);
    return true;
}

const Operation OPERATION_DESKEW = {
    .name = "deskew",
    .summary = "Straightens a page of text",
    .details =
        "It finds the angle of the lines, to about a tenth of a degree on a whole page, and turns "
        "the image back as `rotate` with `expand=false` does. A page that is straight, has no "
        "clear lines, or is skewed by more than `limit` is left as it is. So is one that lies on "
        "its side, unless it is ruled. Each page of a document has its own angle. Earlier "
        "operations are run once more to find it. Turning makes greys, so add `depth=1` to keep "
        "a page of one bit so.",
    .example = "deskew",
    .arguments = ARGUMENTS(DESKEW_ARGUMENTS),
    .lower = lower_deskew,
};
