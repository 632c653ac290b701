#include "ops/formula.h"

#include <float.h>

ColourMatrix colour_matrix_uniform(double scale, double offset) {
    return (ColourMatrix){{{scale, 0, 0, offset}, {0, scale, 0, offset}, {0, 0, scale, offset}}};
}

static bool is_uniform(const ColourMatrix *matrix, double scale, double offset) {
    const ColourMatrix uniform = colour_matrix_uniform(scale, offset);
    for (int32_t row = 0; row < MAP_COLOURS; row++) {
        for (int32_t column = 0; column <= MAP_OFFSET; column++) {
            if (matrix->rows[row][column] != uniform.rows[row][column])
                return false;
        }
    }
    return true;
}

static bool can_clamp(const ColourMatrix *matrix) {
    for (int32_t row = 0; row < MAP_COLOURS; row++) {
        double lowest = matrix->rows[row][MAP_OFFSET], highest = lowest;
        for (int32_t column = 0; column < MAP_COLOURS; column++) {
            lowest += MIN(matrix->rows[row][column], 0);
            highest += MAX(matrix->rows[row][column], 0);
        }
        if (lowest < 0 || highest > 1 + 4 * DBL_EPSILON)
            return true;
    }
    return false;
}

static ColourMatrix compose(const ColourMatrix *first, const ColourMatrix *second) {
    ColourMatrix both = {0};
    for (int32_t row = 0; row < MAP_COLOURS; row++) {
        both.rows[row][MAP_OFFSET] = second->rows[row][MAP_OFFSET];
        for (int32_t column = 0; column <= MAP_OFFSET; column++) {
            for (int32_t inner = 0; inner < MAP_COLOURS; inner++)
                both.rows[row][column] += second->rows[row][inner] * first->rows[inner][column];
        }
    }
    return both;
}

void formula_add_matrix(Formula *formula, ColourMatrix matrix) {
    if (is_uniform(&matrix, 1, 0))
        return;
    ColourMatrix *next = &formula->matrices[formula->matrix_count];
    if (formula->matrix_count > 0 && !can_clamp(next - 1)) {
        next[-1] = compose(next - 1, &matrix);
        return;
    }
    g_assert(formula->matrix_count < MAP_MAX_MATRICES);
    *next = matrix;
    formula->matrix_count++;
}

static void write_matrix(const ColourMatrix *matrix, double input_top, MapFormula *written) {
    const int32_t index = written->matrix_count++;
    if (is_uniform(matrix, matrix->rows[0][0], matrix->rows[0][MAP_OFFSET]))
        written->uniform |= (uint8_t)(1 << index);
    for (int32_t row = 0; row < MAP_COLOURS; row++) {
        for (int32_t column = 0; column <= MAP_OFFSET; column++) {
            const double weight =
                matrix->rows[row][column] / (column == MAP_OFFSET ? 1 : input_top);
            if (written->precise)
                written->doubles[index][row][column] = weight;
            else
                written->floats[index][row][column] = (float)weight;
        }
    }
}

void formula_write(const Formula *formula, uint32_t top, GByteArray *table) {
    /* Floats would do for 16 bits, if a steep curve or a large weight did not magnify errors. */
    MapFormula written = {.precise =
                              top > UINT8_MAX && formula->matrix_count > 0 && !formula->is_mild};
    written.has_intake = formula->intake.shape != CURVE_NONE;
    const double input_top = written.has_intake ? 1 : written.precise ? (double)top : map_real(top);
    const ColourMatrix identity = colour_matrix_uniform(1, 0);
    write_matrix(formula->matrix_count > 0 ? &formula->matrices[0] : &identity, input_top,
                 &written);
    for (int32_t index = 1; index < formula->matrix_count; index++)
        write_matrix(&formula->matrices[index], 1, &written);

    const guint position = table->len;
    g_byte_array_set_size(table, position + sizeof written);
    if (written.has_intake)
        curve_write_intake(formula->intake, table);
    if (formula->curve.shape != CURVE_NONE)
        written.curve = curve_write(formula->curve, top, table);
    memcpy(table->data + position, &written, sizeof written);
}
