/* Files under source-root. The kernel keeps every path and link beneath it. */
#pragma once

#include "store/store.h"

/* Returns a descriptor, or -1. */
int local_open_root(const char *path, GError **error);
/* Fills in the fetch's body and outcome. */
bool local_read(Fetch *fetch);
