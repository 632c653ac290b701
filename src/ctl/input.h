#pragma once

#include "base/error.h"

/* All of a file or a pipe, or of standard input for -. */
GString *input_read(const char *path, GError **error);
