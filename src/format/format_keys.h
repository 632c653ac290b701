/* The output keys for one format alone, which are written FORMAT.KEY. */
#pragma once

#include "format/format.h"

enum { FORMAT_KEY_COUNT = 21 };

/* A format has one for each plain key that its encoder reads. */
extern const char *const FORMAT_KEYS[FORMAT_KEY_COUNT];

/* The format that `key` names before its dot, or as a whole; FORMAT_NONE if there is none. */
Format format_key_format(const char *key);
/* What follows the dot; empty if there is none. */
const char *format_key_plain(const char *key);
/* An index into FORMAT_KEYS, or -1. Ignores case, and takes a format's alias. */
int32_t format_key_find(const char *key);
