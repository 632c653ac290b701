/* What every request of a run has in common: the pipeline, in the form that it is sent in. */
#pragma once

#include "ctl/server.h"

typedef struct {
    char *url;
    struct curl_slist *headers;
} Route;

typedef struct {
    const Server *server;
    Route image, shard;
    char *target, *type;
    char *head, *tail; /* go around each image; empty unless the pipeline is too long for a URL */
    GMutex lock;
    bool has_tried;
    GError *trial_error;
} Order;

/* `format` may be NULL. Clear the order even if it fails. */
bool order_init(Order *order, const Server *server, const Options *options, const char *format,
                GError **error);
void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* Whether a refusal would meet every image, unlike that of a crop that misses a small one.
 * The first call makes a request. Any thread may call it. */
bool order_is_at_fault(Order *order, const GError *refusal);
