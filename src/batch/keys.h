/* The keys of a batch's query that are no part of its pipeline. */
#pragma once

#include "measure/measure.h"
#include "pipeline/pipeline.h"

typedef struct {
    char *manifest;
    GPtrArray *includes; /* of globs; none includes all */
    bool drops_samples;
    Measures measures;
    bool only_measures; /* so the reply holds nothing but its manifest */
    GString *pipeline;  /* the rest of the query, still encoded */
} BatchKeys;

/* `query` may be NULL. Clear the keys even if this fails. */
bool batch_keys_read(BatchKeys *keys, const char *query, const Site *site, GError **error);
void batch_keys_clear(BatchKeys *keys);

bool batch_keys_include(const BatchKeys *keys, const char *path);
