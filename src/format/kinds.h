/* What the extensions of images and shards mean, to batches and to the client. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ROLE_IMAGE,
    ROLE_FOREIGN_IMAGE, /* in a format that prismd does not read */
    ROLE_ARRAY,         /* may be an image, but beside images it is usually other data */
    ROLE_SHARD,
    ROLE_OTHER,
} Role;

typedef struct {
    const char *extension; /* with its dot */
    const char *format;    /* that a result with this extension has; NULL if none can */
    Role role;
} Kind;

/* By the extension, ignoring case. NULL if it is unknown. */
const Kind *kind_of(const char *name);

/* Whether an include names arrays by their extension, which makes them count as images. */
bool globs_name_arrays(const GPtrArray *globs);

/* The name without its extension. */
char *stem_of(const char *name);
