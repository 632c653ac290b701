/* "Did you mean" for mistyped names. */
#pragma once

#include <stddef.h>

/* The name that `word` most likely stands for, ignoring case, or NULL if none is near. */
const char *suggest_nearest(const char *word, const char *const *names, size_t count);
