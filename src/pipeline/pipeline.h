/* What a request asks for, parsed and checked, before any image is seen. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum { PIPELINE_MAX_OPERATIONS = 32 };

typedef struct Pipeline Pipeline;

/* Named pipelines. Once filled, any number of threads may read them. */
typedef struct Presets Presets;

Presets *presets_new(void);
/* `text` is in the query form or the JSON form, and is checked now. */
bool presets_add(Presets *presets, const char *name, const char *text, GError **error);
void presets_free(Presets *presets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Presets, presets_free)

/* `query` is the URL's text after "?", still percent-encoded. `json` is a multipart request's
 * pipeline part. Each of them and `presets` may be NULL. */
Pipeline *pipeline_parse(const char *query, const char *json, size_t json_length,
                         const Presets *presets, GError **error);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* A new reference to the body of /v1/ops. */
json_t *pipeline_describe_operations(void);
