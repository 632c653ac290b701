/* A member on its way through the engine and into the reply. */
#pragma once

#include "batch/contents.h"
#include "batch/keys.h"

typedef struct {
    JobResult image; /* zeros for a member that passes through; never with a body */
    Extent bytes;
} Output;

typedef struct {
    Member *member;
    void *owner;
    uint8_t *buffer;               /* the member's bytes, unless they are borrowed from the body */
    size_t input_bytes, job_bytes; /* what it takes while it is active */
    bool is_charged;               /* `input_bytes` count against the memory for bodies */
    Job *job;
    atomic_bool is_in_engine, is_finished; /* the engine's thread sets them when it is done */

    /* Valid after batch_item_settle. */
    GError *error;
    bool is_image;
    Output *outputs;
    int32_t output_count;
    char *measures; /* as in a JobOutcome */
} BatchItem;

static inline bool batch_item_needs_buffer(const Contents *contents, const Member *member) {
    return contents_check(contents, member, NULL) && !contents_borrow(contents, member);
}

/* Gets the member's bytes and makes its job. A fault of the
 * member's own finishes the item; this fails only if the batch cannot go on. */
bool batch_item_prepare(BatchItem *item, Contents *contents, const BatchKeys *keys,
                        Pipeline *pipeline, GError **error);
/* Once it is finished, takes over the job's outcome. May be called again. */
void batch_item_settle(BatchItem *item);
/* Moves a finished item's outputs to the spool, which frees all the memory that it holds. */
bool batch_item_park(BatchItem *item, Spool *spool, GError **error);
void batch_item_free(BatchItem *item, Batches *batches);
