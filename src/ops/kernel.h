/* A matrix of real weights, as a request gives it. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* Counted by reference, since requests share a preset's kernels. */
typedef struct {
    int32_t width, height;
    double weights[]; /* row by row */
} Kernel;

/* All zeros. */
Kernel *kernel_new(int32_t width, int32_t height);
Kernel *kernel_ref(Kernel *kernel);
void kernel_unref(Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_unref)

/* For the next two, `takes` is what a refusal asks for, or NULL for a convolution's kernel. */

/* "," parts columns and "/" parts rows. */
Kernel *kernel_from_text(const char *text, const char *takes, GError **error);
/* An array of rows, or a flat array that is one row. */
Kernel *kernel_from_json(const json_t *array, const char *takes, GError **error);

void kernel_divide(Kernel *kernel, double divisor);
double kernel_sum(const Kernel *kernel);
double kernel_absolute_sum(const Kernel *kernel);
double kernel_largest_magnitude(const Kernel *kernel);
