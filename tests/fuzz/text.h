/* For the targets whose inputs are text, and for their seeds. */
#pragma once

#include "base/error.h"
#include "tests/fuzz/seed.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A step either succeeds or says why not. */
static inline void check_verdict(bool succeeded, const GError *error) {
    g_assert(succeeded == (error == NULL));
    g_assert(succeeded || (error->domain == PRISMD_ERROR && *error->message));
}

static inline G_GNUC_PRINTF(1, 2) void save_seed(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    save_seed_bytes(text, strlen(text));
}

/* As a line of a libFuzzer dictionary. */
static inline void print_word(const char *word) {
    putchar('"');
    for (; *word; word++)
        printf(g_ascii_isalnum(*word) ? "%c" : "\\x%02x", (unsigned char)*word);
    puts("\"");
}

/* `words` is NULL, or ends with NULL. */
static inline void print_words(const char *const *words) {
    for (; words && *words; words++)
        print_word(*words);
}
