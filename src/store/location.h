/* A URL in its one normal form. What is checked and what is fetched both come from these fields,
 * never from the text, so that two parsers cannot disagree. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum { SCHEME_LOCAL, SCHEME_HTTP, SCHEME_HTTPS, SCHEME_S3, SCHEME_COUNT } Scheme;

extern const char *const SCHEME_NAMES[SCHEME_COUNT + 1];

enum { LOCATION_MAX_LENGTH = 8192 };

typedef struct {
    Scheme scheme;
    char *host;             /* in lower case and without brackets; a bucket; empty for a file */
    int32_t port;           /* 0 unless it is on the web */
    char *path;             /* starts with "/"; percent-encoded on the web, and otherwise literal */
    char *userinfo, *query; /* may be NULL, and may be secret */
    char *shown;            /* the URL without those two, for messages and logs */
} Location;

/* Errors never quote the text. */
Location *location_parse(const char *text, GError **error);
/* Likewise, but the path may be empty, and a web host may be "*" or start with "*.". */
Location *location_parse_prefix(const char *text, GError **error);
void location_free(Location *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)

static inline bool location_is_on_web(const Location *location) {
    return location->scheme == SCHEME_HTTP || location->scheme == SCHEME_HTTPS;
}

/* The whole URL of a location on the web. */
char *location_to_url(const Location *location);
