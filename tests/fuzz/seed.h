/* For the programs that write a target's first inputs. */
#pragma once

#include <glib.h>

/* Into the current folder. */
static inline void save_seed_bytes(const void *data, size_t size) {
    static int count;
    g_autofree char *name = g_strdup_printf("seed-%d", count++);
    GError *error = NULL;
    if (!g_file_set_contents_full(name, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, &error))
        g_error("%s", error->message);
}
