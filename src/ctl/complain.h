/* How the client words and prints its errors. */
#pragma once

#include "base/error.h"

/* Prints one line on standard error, with whatever could upset a terminal or a log escaped. */
void complain(const char *message);

/* Makes an error of errno, and returns false. */
bool fail_on_file(GError **error, const char *path);
