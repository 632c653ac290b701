/* The keys of a batch's query that are no part of its pipeline. */
#pragma once

#include "base/error.h"

typedef struct {
    char *manifest;
    GPtrArray *includes; /* of globs; none includes all */
    bool drops_samples;
    GString *pipeline; /* the rest of the query, still encoded */
} BatchKeys;

/* `query` may be NULL. Clear the keys even if this fails. */
bool batch_keys_read(BatchKeys *keys, const char *query, GError **error);
void batch_keys_clear(BatchKeys *keys);
/* Adds these keys to a pipeline's refusal, if that lists the valid ones. */
void batch_keys_mention(GError *error);

bool batch_keys_include(const BatchKeys *keys, const char *path);
