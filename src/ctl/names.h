/* What file names mean, and how they are shown. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *extension; /* with its dot */
    const char *format;    /* that a result with this extension has; NULL if none can */
    enum { ROLE_IMAGE, ROLE_SHARD, ROLE_OTHER } role;
} Kind;

/* By the extension, ignoring case. NULL if it is unknown. */
const Kind *kind_of(const char *name);

/* The name without its extension. */
char *stem_of(const char *name);

/* The extension of a result, or NULL if the bytes are none that prismd writes. */
const char *extension_of_bytes(const char *bytes, size_t size);

/* Whether a file that starts so is a tar, a zip, or compressed. */
bool starts_like_archive(const char *bytes, size_t size);

/* Prints one line on standard error, with whatever could upset a terminal or a log escaped. */
void complain(const char *message);

/* Makes an error of errno, and returns false. */
bool fail_on_file(GError **error, const char *path);
