/* The convolve operation, for a result that applies the kernel itself. */
#pragma once

#include "ops/argument.h"
#include "ops/correlate.h"

/* Borrows the kernel from `values`. */
Correlation convolve_correlation(const Value *values);
