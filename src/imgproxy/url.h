/* One of imgproxy's URLs, checked and parsed, and the pipeline that it stands for. */
#pragma once

#include "imgproxy/dialect.h"
#include "signing/signer.h"

/* The request's headers that may change the result. Each may be NULL. */
typedef struct {
    const char *accept, *dpr, *width;
} Hints;

typedef struct {
    char *source;      /* a URL */
    bool hides_source; /* the settings added to what the client wrote, and that may be private */
    UrlOptions options;
    /* By whether the source is animated. */
    Format offered[2];  /* for a URL that names no format; FORMAT_NONE if the client takes none */
    Format enforced[2]; /* likewise, for one that does */
    FormatList preferred;
    Pipeline *output;
    char *key; /* links with equal keys and sources ask for the same result */
} ParsedUrl;

/* `path` is as dialect_strip_prefix gives it, still encoded, and may have a query. `now` is in Unix
 * seconds. A signature or an option that is not allowed is ERROR_FORBIDDEN_URL. */
ParsedUrl *imgproxy_url_parse(const Dialect *dialect, const Signer *signer, const char *path,
                              Hints hints, int64_t now, GError **error);
void imgproxy_url_free(ParsedUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParsedUrl, imgproxy_url_free)

/* The signature and the source may be secret. This is what lies between them, as in "/w:9/q:50". */
char *imgproxy_url_show_options(const Dialect *dialect, const char *path);

/* Refuses a source that is past max_src_resolution, and leaves `pipeline` NULL for one that is
 * not processed: an SVG, or what skip_processing names. The pipeline borrows from `site`, which may
 * be NULL. */
bool imgproxy_url_pipeline(const ParsedUrl *url, const ImageHeader *header, const Site *site,
                           Pipeline **pipeline, GError **error);
