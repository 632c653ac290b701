/* The path and query of a request to imaginary's API, checked and parsed. */
#pragma once

#include "imaginary/parameters.h"
#include "pipeline/pipeline.h"

typedef enum {
    ACTION_RESIZE,
    ACTION_FIT,
    ACTION_ENLARGE,
    ACTION_CROP,
    ACTION_SMARTCROP,
    ACTION_THUMBNAIL,
    ACTION_EXTRACT,
    ACTION_ZOOM,
    ACTION_ROTATE,
    ACTION_AUTOROTATE,
    ACTION_FLIP,
    ACTION_FLOP,
    ACTION_CONVERT,
    ACTION_BLUR,
    ACTION_WATERMARK,
    ACTION_WATERMARK_IMAGE,
} ActionKind;

/* In that order, and ending with NULL. */
extern const char *const ACTION_NAMES[];

/* What imaginary calls an operation. */
typedef struct {
    ActionKind kind;
    Parameters parameters;
    Format format;  /* FORMAT_NONE keeps the image's */
    int32_t number; /* its place in the URL's list */
    bool ignores_failure;
} Action;

enum { IMAGINARY_MAX_ACTIONS = 10 };

typedef struct {
    char *source; /* a URL; NULL for an upload */
    bool is_info; /* it then has no actions */
    bool negotiates;
    GString *key;    /* requests with equal keys and sources ask for the same result */
    Pipeline *marks; /* its second images are those of watermarkimage; NULL if there are none */
    int32_t action_count;
    Action actions[IMAGINARY_MAX_ACTIONS];
} ImaginaryUrl;

/* `name` is the path's last segment. The query, still encoded, and the Accept header may be NULL.
 */
ImaginaryUrl *imaginary_url_parse(const char *name, const char *query, const char *accept,
                                  GError **error);
void imaginary_url_free(ImaginaryUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImaginaryUrl, imaginary_url_free)
