/* What every request of a run has in common: the pipeline, in the form that it is sent in. */
#pragma once

#include "ctl/server.h"

typedef struct {
    char *url;
    struct curl_slist *headers;
} Route;

/* A request of our own, made at most once. If it is refused in the same words as one of the
 * user's files, that file was not the cause. */
typedef struct {
    char *target;
    bool is_made;
    GError *refusal;
} Trial;

typedef struct {
    const Server *server;
    Route image, shard;
    char *type;
    char *head, *tail; /* go around each image; empty unless the pipeline is too long for a URL */
    GMutex lock;
    Trial image_trial, shard_trial;
} Order;

/* `format` may be NULL. Clear the order even if it fails. */
bool order_init(Order *order, const Server *server, const Options *options, const char *format,
                GError **error);
/* An order whose requests go to the queue, with the pipeline in their bodies. */
void order_init_for_jobs(Order *order, const Server *server);
void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* The JSON that --pipeline holds or names. */
char *order_read_pipeline(const char *given, GError **error);

/* Whether a refusal would meet every image, unlike that of a crop that misses a small one.
 * The first call makes a request. Any thread may call it. */
bool order_fails_every_image(Order *order, const char *reason);
/* The same for shards, as with a mistyped --on-error. */
bool order_fails_every_shard(Order *order, const char *reason);
