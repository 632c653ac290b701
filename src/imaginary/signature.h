/* imaginary's `sign`: the HMAC-SHA256 of the path and then the sorted query, with no salt. */
#pragma once

#include "base/error.h"

/* `path` is decoded, and `query` is as it was sent, with the signature among its pairs. */
bool imaginary_signature_check(GBytes *key, const char *path, const char *query,
                               const char *signature, GError **error);
