/* One batch: its upload, and then a thread of its own that fills a ring with the reply. */
#pragma once

#include "batch/ring.h"
#include "pipeline/site.h"
#include "store/store.h"

typedef struct Batch Batch;

/* From the request's head. Each text may be NULL. */
typedef struct {
    const char *id; /* for the log */
    const char *query, *content_type, *accept;
    uint64_t length; /* 0 if it is not known */
    Store *store;    /* for second images, with the rules */
    StoreRules *rules;
} BatchRequest;

/* Makes every refusal that needs no body. Refers to the site and the rules. */
Batch *batch_new(Batches *batches, const BatchRequest *request, Site *site, GError **error);
/* Never waits: a thread that is still at work stops soon, and then frees the batch. */
void batch_release(Batch *batch);

bool batch_receive(Batch *batch, const void *data, size_t size, GError **error);
/* After the whole body. */
bool batch_start(Batch *batch, GError **error);
/* From then until batch_release. */
Ring *batch_ring(Batch *batch);

const char *batch_media_type(const Batch *batch);
/* The client has left. Any thread may call this. */
void batch_abandon(Batch *batch);
