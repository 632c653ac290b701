/* What a file's first bytes say that it is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The extension of a result, or NULL if the bytes are none that prismd writes. */
const char *extension_of_bytes(const char *bytes, size_t size);

/* Whether a file that starts so is a tar, a zip, or compressed. */
bool starts_like_archive(const char *bytes, size_t size);
