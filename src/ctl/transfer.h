/* One request at a time, with a handle and buffers that serve item after item. */
#pragma once

#include "ctl/results.h"
#include "ctl/shard.h"

typedef struct {
    Run *run;
    CURL *handle;
    char reason[CURL_ERROR_SIZE];
    GString *reply; /* what has come and is not yet written */

    Item *item; /* NULL while idle */
    int input;
    const char *head, *tail; /* goes before the input; of a job, it is the whole body */
    size_t head_size, input_size, tail_size, sent;
    struct curl_slist condition; /* for a URL: If-None-Match, and then the endpoint's headers */
    TempFile temp;
    ShardReader reader;
    Dropped dropped;   /* as the reply's own headers say */
    bool has_streamed; /* some of a shard's result is written */
    GError *error;     /* of reading or writing a file */

    bool is_pending; /* it is delayed because its job has not ended, which is no sign of trouble */
    int tries, cut_replies;
    int64_t failing_since, due_at;
} Transfer;

Transfer *transfer_new(Run *run);
void transfer_free(Transfer *transfer);

/* Takes the item even if it fails. */
bool transfer_load(Transfer *transfer, Item *item, GError **error);

/* Writes what has come of a shard's result. */
bool transfer_flush(Transfer *transfer, GError **error);

/* Forgets the last try. */
void transfer_rewind(Transfer *transfer);

/* Ends the item, as run_end_taken does. */
void transfer_unload(Transfer *transfer, ItemStatus status, const char *reason);

long transfer_status(const Transfer *transfer);

/* Returns false if the request is to be made again at `due_at`. Otherwise the transfer is idle. */
bool response_handle(Transfer *transfer, CURLcode code);
/* Fails the item, or stops the run if the others would fail alike. The transfer is then idle. */
void response_fail(Transfer *transfer, const GError *error);
