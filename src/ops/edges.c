#include "ops/expression.h"
#include "ops/float_filter.h"
#include "ops/operation.h"

enum { SOBEL, SCHARR, PREWITT, LAPLACIAN };

static const char *const METHOD_NAMES[] = {
    [SOBEL] = "sobel", [SCHARR] = "scharr", [PREWITT] = "prewitt", [LAPLACIAN] = "laplacian", NULL,
};

static const int32_t METHOD_WEIGHTS[][3][3] = {
    [SOBEL] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}},
    [SCHARR] = {{-3, 0, 3}, {-10, 0, 10}, {-3, 0, 3}},
    [PREWITT] = {{-1, 0, 1}, {-1, 0, 1}, {-1, 0, 1}},
    [LAPLACIAN] = {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}},
};

enum { EDGES_METHOD, EDGES_BORDER };

static const Argument EDGES_ARGUMENTS[] = {
    [EDGES_METHOD] = {"method", ARGUMENT_KEYWORD, .keywords = METHOD_NAMES, .fallback = "sobel",
                      .summary = "The 3x3 operator"},
    [EDGES_BORDER] = BORDER_ARGUMENT,
};

static View apply_method(Canvas *canvas, View colour, const Value *values, bool transposes) {
    const int32_t(*table)[3] = METHOD_WEIGHTS[values[EDGES_METHOD].keyword];
    double weights[3 * 3];
    for (int32_t index = 0; index < 3 * 3; index++)
        weights[index] = transposes ? table[index % 3][index / 3] : table[index / 3][index % 3];
    g_auto(FloatFilter) filter = float_filter_new(
        weights, (FloatConvolve){3, 3, 1, 1, .borders = borders_of_colour(&values[EDGES_BORDER])});
    return float_filter_run(canvas, &filter, colour);
}

static View find_float_edges(Canvas *canvas, const Value *values) {
    const View colour = canvas_colour_planes(canvas);
    const View across = apply_method(canvas, colour, values, false);
    if (values[EDGES_METHOD].keyword == LAPLACIAN)
        return compute(canvas, ABSOLUTE(SOURCE), across, NO_VIEW, SAMPLE_F32);
    return compute(canvas, ROOT(SUM(PRODUCT(SOURCE, SOURCE), PRODUCT(OPERAND, OPERAND))), across,
                   apply_method(canvas, colour, values, true), SAMPLE_F32);
}

static bool lower_edges(Canvas *canvas, const Value *values, GError **error G_GNUC_UNUSED) {
    if (canvas_filters_in_floats(canvas)) {
        canvas_adopt_colour(canvas, find_float_edges(canvas, values));
        return true;
    }
    const int32_t method = values[EDGES_METHOD].keyword;
    Convolve convolve = {
        .weights = {.width = 3, .height = 3, .anchor_x = 1, .anchor_y = 1, .digits = 1},
        .border = (Border)values[EDGES_BORDER].keyword,
        .finish = method == LAPLACIAN ? FINISH_ABSOLUTE : FINISH_MAGNITUDE};
    g_auto(PreparedStep)
        filter = {{.primitive = PRIMITIVE_CONVOLVE, .convolve = convolve},
                  g_bytes_new_static(METHOD_WEIGHTS[method], sizeof *METHOD_WEIGHTS)};
    canvas_straighten(canvas);
    canvas_filter(canvas, &filter, NULL);
    return true;
}

const Operation OPERATION_EDGES = {
    .name = "edges",
    .summary = "The gradient's magnitude in each colour channel, or the Laplacian's; not scaled",
    .details = "`sobel`, `scharr` and `prewitt` give `sqrt(across^2 + down^2)`, and smooth by "
               "`1,2,1`, `3,10,3` and `1,1,1`. `laplacian` gives the absolute value under "
               "`0,1,0/1,-4,1/0,1,0`. Results are clipped, unless they are floats.",
    .example = "edges",
    .arguments = ARGUMENTS(EDGES_ARGUMENTS),
    .takes_floats = always,
    .lower = lower_edges,
};
