/* Files under source-root and destination-root. The kernel keeps every path and link beneath them.
 */
#pragma once

#include "store/store.h"

/* Returns a descriptor, or -1. */
int local_open_root(const char *path, GError **error);
/* As openat. */
int local_open_beneath(int root, const char *path, uint64_t flags);

/* Fills in the fetch's body and outcome. */
bool local_read(Fetch *fetch);
/* Does a put. It may wait long for the disk. */
bool local_write(Fetch *fetch);
