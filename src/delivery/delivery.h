/* Answers a request for a result by reference: fetches the source, runs a job unless the client has
 * the result already, and gives the reply the headers that caches need. */
#pragma once

#include "delivery/coalescing.h"
#include "http/request.h"

typedef struct {
    const char *source;
    /* With the route, the source and the configuration, this must decide the result. It goes into
     * the ETag. */
    const char *key;
    size_t max_bytes; /* lowers max-source, unless it is 0 */
    int64_t max_age_seconds;
    bool has_other_sources; /* so the source's date says nothing about the result */
    JobFactory factory;
} DeliveryOptions;

/* Appends what an Accept header decides, so that headers which decide the same share results. */
void delivery_add_accept_to_key(GString *key, const char *header);

/* For the reply to come. No cache may keep it after the request's URL has expired. */
void delivery_add_cache_control(Request *request, int64_t max_age_seconds);

/* A handler's last step, after which the route's `send` or `refuse` replies. The request's state
 * becomes a Delivery with the factory, even if this fails. */
bool delivery_start(Request *request, Deliveries *deliveries, const DeliveryOptions *options,
                    GError **error);
