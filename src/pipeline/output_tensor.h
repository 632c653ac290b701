/* The output keys that belong to format=npy. */
#pragma once

#include "pipeline/output.h"

/* Refuses keys that are wrong together, whatever the image. */
bool output_check_tensor(const Value *values, GError **error);

/* In place of output_lower. `tensor` is in host memory. */
bool output_lower_tensor(Canvas *canvas, const Value *values, View *tensor, GError **error);
