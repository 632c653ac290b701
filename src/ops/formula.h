/* A change of colour in real numbers, and its form in a map step's table. */
#pragma once

#include "ops/curve.h"

/* On colour from 0 to 1. The last column is added. */
typedef struct {
    double rows[MAP_COLOURS][4];
} ColourMatrix;

/* Matrices, each clamped, and then a curve. All zeros changes nothing. */
typedef struct {
    int32_t matrix_count;
    ColourMatrix matrices[MAP_MAX_MATRICES];
    Curve curve;
    bool is_mild; /* its weights are small and its curve is not steep */
    Curve intake; /* comes before the matrices; only for 8 bits */
} Formula;

/* Treats all colours alike. */
ColourMatrix colour_matrix_uniform(double scale, double offset);

/* Drops a matrix that changes nothing, and merges it with the last if that one never clamps. */
void formula_add_matrix(Formula *formula, ColourMatrix matrix);

/* Appends a MapFormula for samples up to `top`, and then its curve. */
void formula_write(const Formula *formula, uint32_t top, GByteArray *table);
