#include "delivery/delivery.h"

#include "base/http_date.h"
#include "http/reply.h"
#include "pipeline/accept.h"

#include <inttypes.h>

/* The choice also depends on the result's transparency and size, which are not known yet. */
void delivery_add_accept_to_key(GString *key, const char *header) {
    const Acceptance acceptance = acceptance_read(header);
    acceptance_append_key(&acceptance, key);
}

/* A date counts only without tags, and neither counts in a POST. */
static void read_conditions(const Request *request, Delivery *delivery, Validators *known) {
    if (!method_only_reads(request->method))
        return;
    const char *etags = request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (etags) {
        delivery->held_etags = etags;
        etag_find_version(etags, &delivery->hash, known->version);
    } else if (delivery->is_dated) {
        delivery->held_since = known->modified_at =
            http_date_read(request_header(request, MHD_HTTP_HEADER_IF_MODIFIED_SINCE));
    }
}

void delivery_add_cache_control(Request *request, int64_t max_age_seconds) {
    if (request->expires_at) {
        const int64_t seconds_left = request->expires_at - g_get_real_time() / G_USEC_PER_SEC;
        max_age_seconds = CLAMP(seconds_left, 0, max_age_seconds);
    }
    char control[64];
    g_snprintf(control, sizeof control, "max-age=%" PRId64 ", %s", max_age_seconds,
               request->needs_token ? "private" : "public");
    reply_add_result_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, control);
}

static bool send_outcome(Request *request, GError **error) {
    const Delivery *delivery = request->state, *leader = delivery->leader;
    if (leader->error)
        return request->route->recover ? request->route->recover(request, leader->error, error)
                                       : fail_with(error, leader->error);
    delivery_add_cache_control(request, delivery->max_age_seconds);
    if (leader->etag)
        reply_add_result_header(request, MHD_HTTP_HEADER_ETAG, leader->etag);
    if (leader->is_dated && leader->source->identity.modified_at > 0)
        reply_add_result_header(request, MHD_HTTP_HEADER_LAST_MODIFIED,
                                http_date_write(leader->source->identity.modified_at).text);
    if (!leader->unchanged)
        return request->route->send(request, leader->job, leader->source, error);
    leader->deliveries->not_modified++;
    /* The library adds "Content-Length: 0", which caches must ignore (RFC 9111, 3.2). With an
     * unknown size it would send a last chunk instead, and spoil the connection. */
    return reply_borrowed(request, MHD_HTTP_NOT_MODIFIED, "", 0, (const Header[]){{0}});
}

bool delivery_start(Request *request, Deliveries *deliveries, const DeliveryOptions *options,
                    GError **error) {
    const Config *config = request->config;
    Delivery *delivery = g_atomic_rc_box_new(Delivery);
    *delivery = (Delivery){
        .config = config,
        .hash = etag_hash((const char *const[]){config->digest, request->route->path,
                                                options->source, options->key, NULL}),
        .held_etags = "",
        .max_bytes = options->max_bytes,
        .is_dated = !options->has_other_sources,
        .max_age_seconds = options->max_age_seconds,
        .deliveries = deliveries,
        .factory = options->factory,
        .done = request_resume,
        .context = request,
    };
    request_keep(request, delivery, delivery_unref);
    FetchRequest source = {.url = options->source, .max_bytes = options->max_bytes};
    read_conditions(request, delivery, &source.known);
    if (!(delivery->fetch = fetch_new(deliveries->store, config->rules, &source, error)))
        return false;

    request_suspend(request, send_outcome, delivery_leave);
    delivery_join(delivery);
    return true;
}
