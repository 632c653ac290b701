/* What a request asks for, parsed and checked, before any image is seen. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

enum { PIPELINE_MAX_OPERATIONS = 32, PIPELINE_MAX_RENDITIONS = 16, PIPELINE_MAX_SECONDS = 3 };

/* Parsed JSON takes up to 75 times the room of its text, outside host-memory, so its values are
 * counted too. These leave room for eight kernels of the largest size. */
enum { PIPELINE_MAX_JSON_BYTES = 4 << 20, PIPELINE_MAX_JSON_VALUES = 1 << 17 };

typedef struct Pipeline Pipeline;

typedef struct Site Site;

/* `query` is the URL's text after "?", still percent-encoded. `json` is a multipart request's
 * pipeline part. Each of them may be NULL. The pipeline, and every plan made from it, borrows from
 * `site`; with NULL there are only the built-in operations. */
Pipeline *pipeline_parse(const char *query, const char *json, size_t json_length, const Site *site,
                         GError **error);
/* For a caller that has yet to read the JSON. */
bool pipeline_check_json_size(uint64_t bytes, GError **error);
/* Once shared, a pipeline does not change. pipeline_free drops one reference. */
Pipeline *pipeline_ref(Pipeline *pipeline);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

bool pipeline_has_renditions(const Pipeline *pipeline);
/* NULL past the last. */
const char *pipeline_rendition_name(const Pipeline *pipeline, unsigned index);

/* Gives the pipeline a request's Accept header, or NULL. Returns whether the result depends on it.
 */
bool pipeline_accept(Pipeline *pipeline, const char *header);

/* A new reference to the body of /v1/pipeline: the JSON form with any preset written out, and a
 * digest of all that it takes from the settings and the defaults too. */
json_t *pipeline_describe(const Pipeline *pipeline);

/* A new reference to the body of /v1/ops. */
json_t *pipeline_describe_operations(const Site *site);
