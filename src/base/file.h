/* Files, and the text that people save in them. */
#pragma once

#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Refuses what is not a regular file, or is larger than the limit. Errors start with the path. */
GBytes *file_read_within(const char *path, size_t most_mebibytes, GError **error);

/* The same lines however the text was saved: without byte order marks and line endings, and with
 * plain spaces for no-break ones. An error starts with "line 1: ". */
char **text_split_lines(const char *text, size_t length, GError **error);

/* How many bytes of a byte order mark the text starts with. */
size_t byte_order_mark_length(const char *text, size_t length);

/* Sets errno if it fails. */
bool write_all(int descriptor, const void *bytes, size_t size);
