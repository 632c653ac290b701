#pragma once

#include "ops/operation.h"

/* Refuses to scale the canvas to `scaled` and keep `kept` of that, if it would pass a limit. */
bool resize_check_sizes(const Canvas *canvas, Size scaled, Size kept, GError **error);

/* In the order of ResampleFilter. */
extern const char *const FILTER_NAMES[];
