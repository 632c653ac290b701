#pragma once

#include <glib.h>

/* An environment variable that is empty counts as unset. */
static inline const char *variable_or(const char *name, const char *otherwise) {
    const char *value = g_getenv(name);
    return value && *value ? value : otherwise;
}
