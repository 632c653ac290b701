/* The routes that take an image. */
#include "http/form.h"
#include "http/reply.h"
#include "http/routes.h"

static bool check_encoding(const Request *request, GError **error) {
    const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    return !encoding || !*encoding || g_ascii_strcasecmp(encoding, "identity") == 0 ||
           fail(error, ERROR_UNSUPPORTED_FORMAT,
                "Content-Encoding is \"%.40s\", but encoded bodies are not accepted; send the file "
                "as it is, without that header",
                encoding);
}

/* curl -d drops bytes. It declares a form, but so does --data-binary, so this is only a hint. */
static enum MHD_Result reply_refusal(Request *request, const GError *error) {
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (!g_error_matches(error, PRISMD_ERROR, ERROR_DAMAGED_IMAGE) ||
        g_strcmp0(type, MHD_HTTP_POST_ENCODING_FORM_URLENCODED) != 0)
        return reply_problem(request, error);
    g_autoptr(GError) hinted = NULL;
    fail(&hinted, ERROR_DAMAGED_IMAGE,
         "%s (with curl, use --data-binary, since -d alters the bytes)", error->message);
    return reply_problem(request, hinted);
}

static bool read_form(const Request *request, Form *form, GError **error) {
    return check_encoding(request, error) &&
           form_read(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                     (Encoded){request->body.data, request->body.size}, form, error);
}

static Job *plan_job(const Request *request, GError **error) {
    Form form;
    if (!read_form(request, &form, error))
        return NULL;
    Pipeline *pipeline = pipeline_parse(request->query, form.pipeline, form.pipeline_length,
                                        request->service->presets, error);
    return pipeline ? job_new(request->service->engine, pipeline, form.image, error) : NULL;
}

static void resume(void *connection) {
    MHD_resume_connection(connection);
}

static enum MHD_Result send_outcome(Request *request) {
    const JobOutcome *outcome = job_outcome(request->job);
    return outcome->error ? reply_refusal(request, outcome->error) : reply_image(request, outcome);
}

enum MHD_Result route_process(Request *request) {
    request->job = plan_job(request, &request->refusal);
    if (!request->job)
        return reply_refusal(request, request->refusal);
    /* The job may finish at once, and only a suspended connection may be resumed. */
    request->next_step = send_outcome;
    MHD_suspend_connection(request->connection);
    job_submit(request->job, resume, request->connection);
    return MHD_YES;
}

static bool check_info_key(const char *key, const char *value, GError **error) {
    if (!*key && !*value)
        return true;
    if (g_ascii_strcasecmp(key, "stats") != 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "unknown key \"%.80s\"; /v1/info only describes an image, and pipelines go to "
                    "/v1/process",
                    key);
    if (g_ascii_strcasecmp(value, "true") == 0 || g_str_equal(value, "1"))
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "this version computes no statistics; leave out stats=true");
    return g_ascii_strcasecmp(value, "false") == 0 || g_str_equal(value, "0") ||
           fail(error, ERROR_BAD_REQUEST, "stats takes true or false, not \"%.80s\"", value);
}

static enum MHD_Result visit_info_key(void *error, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                      const char *key, const char *value) {
    return check_info_key(key, value ? value : "", error) ? MHD_YES : MHD_NO;
}

static bool read_info(const Request *request, ImageHeader *header, GError **error) {
    Form form;
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, visit_info_key, error);
    if (*error || !read_form(request, &form, error))
        return false;
    if (form.pipeline)
        return fail(error, ERROR_BAD_REQUEST,
                    "/v1/info takes no pipeline; leave that part out, or use /v1/process");
    return codec_read_header(form.image, header, error);
}

enum MHD_Result route_info(Request *request) {
    ImageHeader header = {0};
    if (!read_info(request, &header, &request->refusal))
        return reply_refusal(request, request->refusal);
    /* clang-format off */
    return reply_json(request, json_pack("{s:s, s:i, s:i, s:i, s:i, s:b, s:i, s:b, s:i}",
        "format", codec_for(header.format)->name,
        "width", header_upright_width(&header),
        "height", header_upright_height(&header),
        "channels", header.channels,
        "depth", header.sample_bytes * 8,
        "alpha", image_has_alpha(&(Image){.channels = header.channels}),
        "orientation", header.orientation,
        "profile", header.has_profile,
        "frames", header.frames));
    /* clang-format on */
}
