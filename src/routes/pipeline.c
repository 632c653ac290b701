/* /v1/pipeline */
#include "http/reply.h"
#include "routes/request_image.h"

static bool handle(Request *request, GError **error) {
    Form form = {0};
    if (!request_read_form_without_image(request, &form, error))
        return false;
    if (form.file_count > 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "/v1/pipeline takes no image; leave it out, or use /v1/process");
    g_autoptr(Pipeline) pipeline = pipeline_parse(
        request->query, form.pipeline, form.pipeline_length, request->config->site, error);
    return pipeline && reply_json(request, pipeline_describe(pipeline));
}

const Route ROUTE_PIPELINE = {"/v1/pipeline", METHODS_POST, .is_work = true, .handle = handle};
