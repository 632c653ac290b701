/* /v1/process */
#include "delivery/delivery.h"
#include "http/access.h"
#include "routes/request_image.h"
#include "routes/results.h"
#include "store/second_fetch.h"

static Job *make_job(void *pipeline, Engine *engine, Encoded image, GError **error) {
    return job_new(engine, pipeline_ref(pipeline), image, error);
}

/* A request until its job is made. It is the request's state while second images are fetched. */
typedef struct {
    RequestImage image;
    Pipeline *pipeline;
    SecondFetch *fetch; /* may be NULL */
} Order;

static void order_free(Order *order) {
    second_fetch_free(order->fetch);
    pipeline_free(order->pipeline);
    request_image_clear(&order->image);
    g_free(order);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Order, order_free)

/* A query holds no line break, and the formats' names none either. */
static GString *make_key(const Request *request, const RequestImage *image) {
    const Form *form = &image->form;
    GString *key = g_string_append_c(g_string_new(image->query), '\n');
    if (request->varies_by)
        delivery_add_accept_to_key(key, request_header(request, MHD_HTTP_HEADER_ACCEPT));
    for (const FormFile *file = form->files; file < form->files + form->file_count; file++) {
        g_autofree char *hash =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, file->bytes.data, file->bytes.size);
        g_string_append_printf(key, " %s=%s", file->name, hash);
    }
    g_string_append_c(key, '\n');
    return g_string_append_len(key, form->pipeline, (gssize)form->pipeline_length);
}

static bool run(Request *request, Order *order, GError **error) {
    g_autoptr(GString) key = order->image.source ? make_key(request, &order->image) : NULL;
    if (order->fetch && !second_fetch_deliver(order->fetch, key, error))
        return false;
    const JobFactory factory = {make_job, (GDestroyNotify)pipeline_free,
                                g_steal_pointer(&order->pipeline)};
    return request_image_run(request, &order->image, key ? key->str : NULL, factory, error);
}

static bool run_after_fetch(Request *request, GError **error) {
    g_autoptr(Order) order = request->state;
    request_keep(request, NULL, NULL);
    return run(request, order, error);
}

static void abandon_fetch(void *order) {
    second_fetch_abandon(((Order *)order)->fetch);
}

static bool handle(Request *request, GError **error) {
    g_autoptr(Order) order = g_new0(Order, 1);
    RequestImage *image = &order->image;
    if (!request_image_read(request, image, error))
        return false;
    order->pipeline =
        pipeline_parse(image->source ? image->query : request->query, image->form.pipeline,
                       image->form.pipeline_length, request->config->site, error);
    if (!order->pipeline || !request_image_hand_out(image, order->pipeline, error))
        return false;
    if (pipeline_accept(order->pipeline, request_header(request, MHD_HTTP_HEADER_ACCEPT)))
        request->varies_by = MHD_HTTP_HEADER_ACCEPT;
    if (!pipeline_needs_fetches(order->pipeline))
        return run(request, order, error);
    SecondFetch *fetch = order->fetch =
        second_fetch_new(request->server->services->deliveries.store, request->config->rules,
                         order->pipeline, error);
    if (!fetch)
        return false;
    request_keep(request, g_steal_pointer(&order), (GDestroyNotify)order_free);
    request_suspend(request, run_after_fetch, abandon_fetch);
    second_fetch_start(fetch, request_resume, request);
    return true;
}

const Route ROUTE_PROCESS = {"/v1/process",
                             METHODS_GET_AND_POST,
                             .is_work = true,
                             .needs_room = true,
                             .authorise = access_check_signed,
                             .handle = handle,
                             .send = results_send,
                             .refuse = request_image_refuse};
