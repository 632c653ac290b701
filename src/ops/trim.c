/* trim: crops to whatever differs from the top left pixel. */
#include "ops/trim.h"

#include "ops/operation.h"
#include "ops/question.h"

static const Argument TRIM_ARGUMENTS[] = {
    {"threshold", ARGUMENT_NUMBER, 0, UINT8_MAX, .fallback = "10",
     .summary = "The most that a channel of the margin may vary, in levels"},
};

static void unite_bounds(const Image *total, const Image *answer) {
    RowBounds *rows = (RowBounds *)total->data;
    const RowBounds *more = (const RowBounds *)answer->data;
    for (size_t row = 0; row < total->row_bytes / sizeof *rows; row++)
        rows[row] =
            (RowBounds){MIN(rows[row].first, more[row].first), MAX(rows[row].end, more[row].end)};
}

/* Premultiplied, so that the colour of a nearly transparent pixel counts for little. */
void trim_ask(Canvas *canvas, double levels) {
    const int32_t threshold = (int32_t)(levels * canvas_premultiply(canvas) / UINT8_MAX);
    const PreparedStep bounding = {{.primitive = PRIMITIVE_BOUNDS, .bounds = {threshold}}, NULL};
    canvas_ask(canvas,
               canvas_measure(canvas, &bounding, (size_t)canvas->height * sizeof(RowBounds)),
               unite_bounds);
}

void trim_read_answer(const Canvas *canvas, const RowBounds *rows, Interval *x, Interval *y) {
    int32_t left = canvas->width, right = 0, top = canvas->height, bottom = 0;
    for (int32_t row = 0; row < canvas->height; row++) {
        if (rows[row].end == 0)
            continue;
        left = MIN(left, rows[row].first);
        right = MAX(right, rows[row].end);
        top = MIN(top, row);
        bottom = row + 1;
    }
    *x = bottom > 0 ? (Interval){left, right - left} : (Interval){0, canvas->width};
    *y = bottom > 0 ? (Interval){top, bottom - top} : (Interval){0, canvas->height};
}

static bool lower_trim(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    const RowBounds *rows = canvas_take_answer(canvas);
    if (!rows) {
        trim_ask(canvas, values[0].number);
        return true;
    }
    Interval x, y;
    trim_read_answer(canvas, rows, &x, &y);
    canvas_crop(canvas, x, y);
    return true;
}

const Operation OPERATION_TRIM = {
    .name = "trim",
    .summary = "Cuts off a uniform margin",
    .details =
        "The margin has the colour of the top left pixel, and may be transparent. What stays is "
        "the smallest rectangle that holds every pixel with a channel more than `threshold` "
        "from it. An image that is all margin is left whole. "
        "Earlier operations are run once more to find the margin.",
    .example = "trim",
    .arguments = ARGUMENTS(TRIM_ARGUMENTS),
    .lower = lower_trim,
};
