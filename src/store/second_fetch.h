/* Fetches the second images that a pipeline names by their URLs, all at once. */
#pragma once

#include "pipeline/seconds.h"
#include "store/store.h"

typedef struct SecondFetch SecondFetch;

/* For those that have no file yet. Makes every refusal that needs only the URLs. Refers to the
 * pipeline. */
SecondFetch *second_fetch_new(Store *store, StoreRules *rules, Pipeline *pipeline, GError **error);
/* These two are as for a Fetch. */
void second_fetch_start(SecondFetch *fetch, void (*done)(void *context), void *context);
void second_fetch_abandon(SecondFetch *fetch);
/* After `done`: the outcome of the first that failed, or NULL. */
const FetchOutcome *second_fetch_failure(const SecondFetch *fetch);
/* After `done`, gives the pipeline its files, or fails. Appends their versions to `versions`, which
 * may be NULL. */
bool second_fetch_deliver(SecondFetch *fetch, GString *versions, GError **error);
void second_fetch_free(SecondFetch *fetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecondFetch, second_fetch_free)
