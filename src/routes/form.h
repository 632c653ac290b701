/* Finds the images, and perhaps a pipeline, in a raw or multipart body. */
#pragma once

#include "base/multipart.h"
#include "format/format.h"
#include "pipeline/pipeline.h"

typedef struct {
    char name[MULTIPART_MAX_NAME + 1]; /* empty for a raw body */
    Encoded bytes;
} FormFile;

/* Points into the body. */
typedef struct {
    FormFile files[1 + PIPELINE_MAX_SECONDS];
    int32_t file_count;
    const char *pipeline; /* NULL if there is no such part */
    size_t pipeline_length;
} Form;

/* `content_type` may be NULL. */
bool form_read(const char *content_type, Encoded body, Form *form, GError **error);
/* For a request that names its image by a URL. The body may also be empty, or JSON. */
bool form_read_beside_source(const char *content_type, Encoded body, Form *form, GError **error);
/* Gives the pipeline, which may be NULL, the files that it names. The one that is left is the
 * image, and with NULL for that, none may be left. */
bool form_hand_out(const Form *form, Pipeline *pipeline, Encoded *image, GError **error);
