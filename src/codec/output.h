/* An encoder's growing result. Unlike GByteArray it survives running out of memory, passes 4 GiB,
 * and lets a library write into its spare room. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint8_t *data; /* for g_free */
    size_t size;
    size_t capacity;
} Output;

/* Makes room for at least `bytes` more. */
bool output_reserve(Output *output, size_t bytes, GError **error);
/* Hands the data over without a copy. */
GBytes *output_steal(Output *output);
