/* A pipeline as the server resolves it: the reply of /v1/pipeline. */
#pragma once

#include "ctl/client.h"

/* `query` may be empty, and `json` NULL. */
json_t *resolved_ask(const Client *client, const char *query, const char *json, GError **error);
/* For the value of a job's key, which may be NULL. */
json_t *resolved_ask_for_job(const Client *client, const json_t *pipeline, GError **error);

const char *resolved_digest(const json_t *resolved);
/* Appends what each second image at a URL holds now, by its statistics, which need no ETag from its
 * origin. Takes the secrets out of those URLs, since the pipeline goes into the record. */
bool resolved_identify_seconds(const Client *client, json_t *resolved, GString *id, GError **error);

/* Adds those of its results, such as .jpg or .small.jpg. `format` stands in where the image decides
 * that, and may be "*". */
void resolved_add_suffixes(const json_t *resolved, const char *format, GPtrArray *suffixes);
