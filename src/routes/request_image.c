#include "routes/request_image.h"

#include "base/query.h"
#include "delivery/delivery.h"
#include "http/reply.h"
#include "store/second_fetch.h"

static bool has_source(const char *query) {
    for (QueryPair pair; query_next(&query, &pair);) {
        if (query_key_is(&pair, "source"))
            return true;
    }
    return false;
}

/* The rest of the query is the same wherever the source stood in it. */
static bool take_source(const char *query, RequestImage *image, GError **error) {
    g_autoptr(GString) rest = g_string_new(NULL);
    for (QueryPair pair; query_next(&query, &pair);) {
        if (!query_key_is(&pair, "source"))
            query_append(rest, &pair);
        else if (image->source)
            return fail(error, ERROR_BAD_SOURCE, "source is given twice; keep one");
        else if (!(image->source = query_decode_new(pair.value, ERROR_BAD_SOURCE, error)))
            return false;
    }
    image->query = g_string_free(g_steal_pointer(&rest), false);
    return true;
}

bool request_read_form_without_image(const Request *request, Form *form, GError **error) {
    /* A cache knows a GET by its URL alone, so neither a body nor its headers may count. */
    *form = (Form){0};
    if (method_only_reads(request->method))
        return request->body.size == 0 ||
               fail(error, ERROR_BAD_REQUEST, "a %s takes no body; use POST", request->method);
    return request_check_encoding(request, error) &&
           form_read_beside_source(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                                   (Encoded){request->body.data, request->body.size}, form, error);
}

bool request_image_read(const Request *request, RequestImage *image, GError **error) {
    if (has_source(request->query))
        return take_source(request->query, image, error) &&
               request_read_form_without_image(request, &image->form, error);
    if (method_only_reads(request->method))
        return fail(error, ERROR_EMPTY_BODY,
                    "there is no image; name one with source=URL, or send one by POST");
    return request_image_read_upload(request, image, error);
}

bool request_image_read_upload(const Request *request, RequestImage *image, GError **error) {
    return request_check_encoding(request, error) &&
           form_read(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                     (Encoded){request->body.data, request->body.size}, &image->form, error);
}

bool request_image_hand_out(RequestImage *image, Pipeline *pipeline, GError **error) {
    image->with_seconds = pipeline_second(pipeline, 0) ? pipeline : NULL;
    return form_hand_out(&image->form, pipeline, image->source ? NULL : &image->upload, error);
}

void request_image_clear(RequestImage *image) {
    g_free(image->source);
    g_free(image->query);
}

/* The state of a request whose image is in its body. */
typedef struct {
    JobFactory factory;
    Job *job;
} Upload;

static void upload_free(void *state) {
    Upload *upload = state;
    job_free(upload->job);
    job_factory_clear(&upload->factory);
    g_free(upload);
}

static void upload_abandon(void *upload) {
    job_abandon(((Upload *)upload)->job);
}

static bool send_outcome(Request *request, GError **error) {
    const Job *job = ((const Upload *)request->state)->job;
    const GError *cause = job_outcome(job)->error;
    return cause ? fail_with(error, cause) : request->route->send(request, job, NULL, error);
}

static bool run(Request *request, const RequestImage *image, const char *key, JobFactory factory,
                GError **error) {
    if (image->source) {
        const DeliveryOptions options = {image->source, key, .factory = factory,
                                         .has_other_sources = image->with_seconds != NULL,
                                         .max_age_seconds = request->config->max_age_seconds};
        return delivery_start(request, &request->server->services->deliveries, &options, error);
    }
    Upload *upload = g_memdup2(&(Upload){.factory = factory}, sizeof *upload);
    request_keep(request, upload, upload_free);
    upload->job = factory.make(factory.context, request->server->engine, image->upload, error);
    if (!upload->job)
        return false;
    request_suspend(request, send_outcome, upload_abandon);
    job_submit(upload->job, request_resume, request);
    return true;
}

/* The state of a request while its second images are fetched. */
typedef struct {
    RequestImage image;
    GString *key;
    JobFactory factory;
    SecondFetch *fetch;
} Order;

static void order_free(Order *order) {
    second_fetch_free(order->fetch);
    job_factory_clear(&order->factory);
    g_string_free(order->key, true);
    request_image_clear(&order->image);
    g_free(order);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Order, order_free)

static bool run_after_fetch(Request *request, GError **error) {
    g_autoptr(Order) order = request->state;
    request_keep(request, NULL, NULL);
    if (!second_fetch_deliver(order->fetch, order->key, error))
        return false;
    const JobFactory factory = order->factory;
    order->factory = (JobFactory){0};
    return run(request, &order->image, order->key->str, factory, error);
}

static void abandon_fetch(void *order) {
    second_fetch_abandon(((Order *)order)->fetch);
}

bool request_image_run(Request *request, const RequestImage *image, const char *key,
                       JobFactory factory, GError **error) {
    if (!pipeline_needs_fetches(image->with_seconds))
        return run(request, image, key, factory, error);
    Order *order = g_new(Order, 1);
    *order = (Order){{.source = g_strdup(image->source),
                      .upload = image->upload,
                      .with_seconds = image->with_seconds},
                     g_string_new(key),
                     factory,
                     second_fetch_new(request->server->services->deliveries.store,
                                      request->config->rules, image->with_seconds, error)};
    request_keep(request, order, (GDestroyNotify)order_free);
    if (!order->fetch)
        return false;
    request_suspend(request, run_after_fetch, abandon_fetch);
    second_fetch_start(order->fetch, request_resume, request);
    return true;
}

/* Two slips with curl spoil an upload, and the request shows neither, so this is only a hint. */
bool request_image_refuse(Request *request, const GError *error) {
    const char *agent = request_header(request, MHD_HTTP_HEADER_USER_AGENT);
    const bool is_spoilt = g_error_matches(error, PRISMD_ERROR, ERROR_DAMAGED_IMAGE) ||
                           g_error_matches(error, PRISMD_ERROR, ERROR_UNKNOWN_FORMAT);
    if (!is_spoilt || !agent || !g_str_has_prefix(agent, "curl/") || has_source(request->query))
        return reply_problem(request, error);
    g_autoptr(GError) hinted = NULL;
    fail(&hinted, error->code,
         "%s (with curl, use --data-binary @FILE: -d alters the bytes, and without the @ only the "
         "name is sent)",
         error->message);
    return reply_problem(request, hinted);
}
