/* What one reading of the settings says about imgproxy's URLs. It never changes. */
#pragma once

#include "imgproxy/fallback.h"
#include "imgproxy/options.h"
#include "settings/settings.h"

typedef struct {
    GRegex *pattern;
    char *replacement; /* in GRegex's notation */
} Rewrite;

typedef struct {
    Format items[FORMAT_COUNT];
    int32_t count;
} FormatList;

typedef struct {
    char *prefix; /* empty, or with a slash at its start and none at its end */
    Grammar grammar;
    bool only_presets, has_file_names, takes_hints;
    GArray *rewrites;                                  /* of Rewrite */
    char *base_url;                                    /* may be empty */
    bool offers[FORMAT_COUNT], enforces[FORMAT_COUNT]; /* what is enforced is also offered */
    Pipeline *output;                                  /* nothing but the keys of imgproxy-output */
    FormatList preferred;                              /* never empty */
    FallbackImage fallback;
    int64_t max_age_seconds;
    char *digest; /* of the settings that change what a path asks for */
} Dialect;

Dialect *dialect_load(const Settings *settings, GError **error);
/* Refuses a preset that names a native one which is missing, or which cannot follow it. */
bool dialect_check_site(const Settings *settings, const Dialect *dialect, const Site *site,
                        GError **error);
void dialect_free(Dialect *dialect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dialect, dialect_free)

/* The rest of a request's target, from the slash before the signature on; NULL if it lacks the
 * prefix. */
const char *dialect_strip_prefix(const Dialect *dialect, const char *target);
/* The URL that a source stands for, after the replacements and with the base URL. */
char *dialect_resolve(const Dialect *dialect, const char *source);
/* The value of the Vary header; NULL if no header changes a result. */
const char *dialect_varies_by(const Dialect *dialect);
