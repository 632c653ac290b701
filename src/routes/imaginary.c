/* imaginary's API, with its keys, statuses and errors. */
#include "config.h"

#include "base/problem.h"
#include "base/query.h"
#include "http/access.h"
#include "http/reply.h"
#include "imaginary/signature.h"
#include "imaginary/translation.h"
#include "routes/request_image.h"
#include "routes/results.h"

#include <string.h>

static const char *prefix(const Config *config) {
    return config->imaginary_prefix;
}

/* Access */

/* NULL if the query has no such key, or only an empty one, as Nextcloud sends. */
static char *find_value(const char *query, const char *key) {
    for (QueryPair pair; query_next(&query, &pair);) {
        if (query_key_is(&pair, key) && pair.value.end > pair.value.start)
            return query_decode_new(pair.value, ERROR_BAD_REQUEST, NULL);
    }
    return NULL;
}

/* imaginary's key is one of our tokens. */
static bool check_key(Request *request, GError **error) {
    g_autofree char *in_query = find_value(request->query, "key");
    const char *header = request_header(request, "API-Key");
    const char *key = header && *header ? header : in_query;
    if (!request->config->tokens ||
        (!key && request_header(request, MHD_HTTP_HEADER_AUTHORIZATION)))
        return access_check(request, true, error);
    request->needs_token = true;
    return key ? tokens_check_bare(request->config->tokens, key, error)
               : fail(error, ERROR_NO_TOKEN,
                      "this server needs a key; send a token of its token-file as key=, or in the "
                      "header API-Key");
}

static bool authorise(Request *request, GError **error) {
    const Config *config = request->config;
    g_autofree char *signature = find_value(request->query, "sign");
    if (config->imaginary_sign_key && signature)
        return imaginary_signature_check(config->imaginary_sign_key, request->path, request->query,
                                         signature, error);
    if (config->imaginary_sign_key && !config->tokens)
        return fail(error, ERROR_FORBIDDEN_URL, "this server needs a signature; add sign=");
    return check_key(request, error);
}

/* Replies */

static unsigned status_for(const GError *error) {
    switch (error->code) {
    case ERROR_UNKNOWN_FORMAT:
    case ERROR_UNSUPPORTED_FORMAT:
        return MHD_HTTP_NOT_ACCEPTABLE;
    case ERROR_IMAGE_TOO_LARGE:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case ERROR_DAMAGED_IMAGE:
    case ERROR_UNENCODABLE:
    case ERROR_SOURCE_NOT_ALLOWED:
        return MHD_HTTP_BAD_REQUEST;
    default:
        return problem_for(error)->status;
    }
}

static bool refuse(Request *request, const GError *error) {
    const unsigned status = status_for(error);
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    return reply_problem_as_json(request, status, error,
                                 json_pack("{ss si}", "message", message, "status", (int)status));
}

static bool send_result(Request *request, const Job *job, const FetchOutcome *source,
                        GError **error) {
    return job_outcome(job)->results ? results_send(request, job, source, error)
                                     : reply_json(request, imaginary_describe(job_header(job)));
}

/* Requests */

static bool choose_pipeline(void *url, const ImageHeader *header, Pipeline **pipeline,
                            GError **error) {
    return (*pipeline = imaginary_translate(url, header, error)) != NULL;
}

static Job *make_job(void *context, Engine *engine, Encoded image, GError **error) {
    ImaginaryUrl *url = context;
    return job_new_choosing_with(engine, url->is_info ? NULL : choose_pipeline, url, image,
                                 url->marks, error);
}

static bool read_image(const Request *request, const ImaginaryUrl *url, RequestImage *image,
                       GError **error) {
    if (!url->source && method_only_reads(request->method))
        return fail(error, ERROR_EMPTY_BODY,
                    "there is no image; name one with url= or file=, or send one by POST");
    if (url->source && request->body.size > 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "the request has a body as well as url or file; send one of them");
    image->source = g_strdup(url->source);
    return (url->source || request_image_read_upload(request, image, error)) &&
           request_image_hand_out(image, url->marks, error);
}

static bool handle(Request *request, GError **error) {
    const char *name = strrchr(request->path, '/') + 1;
    if (!*name)
        return reply_json(request, json_pack("{ss}", "prismd", PACKAGE_VERSION));
    g_autoptr(ImaginaryUrl) url = imaginary_url_parse(
        name, request->query, request_header(request, MHD_HTTP_HEADER_ACCEPT), error);
    g_auto(RequestImage) image = {0};
    if (!url || !read_image(request, url, &image, error))
        return false;
    if (url->negotiates)
        request->varies_by = MHD_HTTP_HEADER_ACCEPT;
    const char *key = url->key->str;
    const JobFactory factory = {make_job, (GDestroyNotify)imaginary_url_free,
                                g_steal_pointer(&url)};
    return request_image_run(request, &image, key, factory, error);
}

const Route ROUTE_IMAGINARY = {"/imaginary/",          METHODS_GET_AND_POST, .is_work = true,
                               .needs_room = true,     .prefix = prefix,     .is_flat = true,
                               .authorise = authorise, .handle = handle,     .send = send_result,
                               .refuse = refuse};
