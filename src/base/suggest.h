/* Words as people type them, and "did you mean" for mistyped ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The name that `word` most likely stands for, ignoring case, or NULL if none is near. */
const char *suggest_nearest(const char *word, const char *const *names, size_t count);

/* The word's index, ignoring case, or -1. `words` is NULL or ends with NULL. */
int32_t find_word(const char *const *words, const char *word);

/* Takes true, yes, on or 1, or their opposites, ignoring case. Returns false for other words. */
bool read_switch(const char *word, bool *value);
