/* /v1/process */
#include "http/results.h"
#include "http/routes.h"
#include "http/upload.h"

static Job *plan_job(Request *request, GError **error) {
    Form form;
    if (!upload_read(request, &form, error))
        return NULL;
    request->site = current_site_get(request->service->site);
    Pipeline *pipeline =
        pipeline_parse(request->query, form.pipeline, form.pipeline_length, request->site, error);
    if (!pipeline)
        return NULL;
    request->varies =
        pipeline_accept(pipeline, MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
                                                              MHD_HTTP_HEADER_ACCEPT));
    return job_new(request->service->engine, pipeline, form.image, error);
}

static enum MHD_Result send_outcome(Request *request) {
    const JobOutcome *outcome = job_outcome(request->job);
    return outcome->error ? upload_refuse(request, outcome->error)
                          : reply_results(request, outcome);
}

enum MHD_Result route_process(Request *request) {
    request->job = plan_job(request, &request->refusal);
    return upload_submit(request, send_outcome);
}
