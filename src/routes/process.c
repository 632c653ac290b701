/* /v1/process */
#include "delivery/delivery.h"
#include "http/access.h"
#include "routes/request_image.h"
#include "routes/results.h"

static Job *make_job(void *pipeline, Engine *engine, Encoded image, GError **error) {
    return job_new(engine, pipeline_ref(pipeline), image, error);
}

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

static bool handle(Request *request, GError **error) {
    g_auto(RequestImage) image = {0};
    if (!request_image_read(request, &image, error))
        return false;
    g_autoptr(Pipeline) pipeline =
        pipeline_parse(image.source ? image.query : request->query, image.form.pipeline,
                       image.form.pipeline_length, request->config->site, error);
    if (!pipeline || !request_image_hand_out(&image, pipeline, error))
        return false;
    if (pipeline_accept(pipeline, request_header(request, MHD_HTTP_HEADER_ACCEPT)))
        request->varies_by = MHD_HTTP_HEADER_ACCEPT;
    g_autoptr(GString) key = image.source ? make_key(request, &image) : NULL;
    const JobFactory factory = {make_job, (GDestroyNotify)pipeline_free, pipeline_ref(pipeline)};
    return request_image_run(request, &image, key ? key->str : NULL, factory, error);
}

const Route ROUTE_PROCESS = {"/v1/process",
                             METHODS_GET_AND_POST,
                             .is_work = true,
                             .needs_room = true,
                             .authorise = access_check_signed,
                             .handle = handle,
                             .send = results_send,
                             .refuse = request_image_refuse};
