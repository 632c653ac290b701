/* Signed URLs of the native API. The signature is the last pair of the query, and is of all the
 * target before it. That text has a "?", which the signed part of imgproxy's URLs never has, so a
 * signature for the one is none for the other. */
#pragma once

#include "signing/signer.h"

typedef struct {
    char *query;        /* without `expires` and `signature` */
    int64_t expires_at; /* in Unix seconds; 0 for never */
} SignedUrl;

/* Whether the query, which may be NULL, has a signature anywhere and in any spelling. */
bool signed_url_is_meant(const char *query);
/* `target` is a path and a query, as they were sent. `now` is in Unix seconds. */
bool signed_url_open(const Signer *signer, const char *target, int64_t now, SignedUrl *url,
                     GError **error);
/* Adds a signature, made with the first key, to a path and a query. */
char *signed_url_new(const Signer *signer, const char *target);
