/* NVIDIA's libraries that prismd must be able to start without. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that receives it */
} Symbol;

/* The library stays loaded. `symbols` ends with a NULL name. */
bool library_load(const char *file_name, const Symbol *symbols, GError **error);
