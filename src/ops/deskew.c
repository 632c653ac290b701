/* deskew. A miniature holds the page as narrow upright strips. Sheared by the right angle, their
 * lines of text coincide, and the changes from row to row add up to the most. */
#include "ops/operation.h"
#include "ops/question.h"

/* The search runs on a lane's thread, so it is first made on rows that are binned. */
enum { MAX_STRIPS = 64, MAX_ROWS = 1024, COARSE_BIN = 4, MAX_COARSE_STEPS = 128, FINE_STEPS = 16 };

/* In levels, so that a scanner's black border counts for no more than a line of text. */
enum { MAX_CHANGE = 32 };

/* Text stands out from the other angles by far more than this. */
static const double LEAST_PROMINENCE = 2.5;
/* Less is not worth the blur of a turn. */
static const double LEAST_DEGREES = 0.05;

enum { LIMIT, BACKGROUND };

static const Argument DESKEW_ARGUMENTS[] = {
    [LIMIT] = {"limit", ARGUMENT_NUMBER, 1, 30, .fallback = "15",
               .summary = "The largest skew to look for, in degrees either way"},
    [BACKGROUND] = {"background", ARGUMENT_COLOUR, .optional = true,
                    .summary = "For uncovered corners, as in pad"},
};

typedef struct {
    int32_t strips, rows;
    double rows_per_strip; /* that a slope of 1 drops */
    int16_t changes[MAX_STRIPS][MAX_ROWS];
} Strips;

/* The miniature lies on its side, so that a strip is a row. */
static void find_changes(const Image *miniature, double aspect, int32_t bin, Strips *strips) {
    strips->strips = miniature->height;
    strips->rows = miniature->width / bin - 1;
    strips->rows_per_strip = aspect * miniature->width / bin / miniature->height;
    for (int32_t strip = 0; strip < strips->strips; strip++) {
        const uint8_t *levels = image_row(miniature, 0, strip);
        for (int32_t row = 0; row < strips->rows; row++, levels += bin) {
            int32_t change = 0;
            for (int32_t index = 0; index < bin; index++)
                change += levels[bin + index] - levels[index];
            strips->changes[strip][row] =
                (int16_t)clamp32(change, -MAX_CHANGE * bin, MAX_CHANGE * bin);
        }
    }
}

static double score(const Strips *strips, double slope) {
    int16_t sums[MAX_ROWS] = {0};
    const int32_t rows = strips->rows;
    for (int32_t strip = 0; strip < strips->strips; strip++) {
        const double from_middle = strip - (strips->strips - 1) / 2.0;
        const int32_t drop = (int32_t)lround(slope * from_middle * strips->rows_per_strip);
        for (int32_t row = MAX(-drop, 0); row < MIN(rows - drop, rows); row++)
            sums[row] = (int16_t)(sums[row] + strips->changes[strip][row + drop]);
    }
    int64_t energy = 0;
    for (int32_t row = 0; row < rows; row++)
        energy += (int64_t)sums[row] * sums[row];
    return (double)energy;
}

typedef struct {
    double slope, prominence;
} Peak;

/* Among `steps` slopes on either side of `middle`. A flat top is taken at its centre. */
static Peak find_peak(const Strips *strips, double middle, double step, int32_t steps) {
    double best = 0, total = 0;
    int32_t first = 0, last = 0;
    for (int32_t index = -steps; index <= steps; index++) {
        const double found = score(strips, middle + index * step);
        first = found > best ? index : first;
        last = found > best || (found == best && last == index - 1) ? index : last;
        best = MAX(best, found);
        total += found;
    }
    return (Peak){middle + (first + last) * step / 2,
                  best > 0 ? best * (2 * steps + 1) / total : 0};
}

/* Clockwise, in radians; 0 if there are no lines. */
static double find_skew(const Image *miniature, double aspect, double limit) {
    g_autofree Strips *strips = g_new(Strips, 1);
    find_changes(miniature, aspect, COARSE_BIN, strips);
    /* However small the limit, the peak is judged against a wide range. */
    const double widest = tan(MAX(limit, G_PI / 12));
    const double step =
        MAX(1 / (strips->rows_per_strip * strips->strips), widest / MAX_COARSE_STEPS);
    const Peak coarse = find_peak(strips, 0, step, (int32_t)ceil(widest / step));
    if (coarse.prominence < LEAST_PROMINENCE)
        return 0;
    find_changes(miniature, aspect, 1, strips);
    const double skew = atan(find_peak(strips, coarse.slope, step / FINE_STEPS, FINE_STEPS).slope);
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
        "its "
        "side, unless it is ruled. Each page of a document has its own angle. Earlier operations "
        "are run once more "
        "to find it.",
    .example = "deskew",
    .arguments = ARGUMENTS(DESKEW_ARGUMENTS),
    .lower = lower_deskew,
};
