/* imgproxy's URLs, with its statuses and headers. */
#include "base/log.h"
#include "base/problem.h"
#include "delivery/delivery.h"
#include "http/access.h"
#include "http/reply.h"
#include "imgproxy/svg_scripts.h"
#include "imgproxy/url.h"
#include "routes/disposition.h"
#include "routes/media_type.h"
#include "routes/results.h"
#include "routes/routes.h"

#include <string.h>

/* The context of a request's JobFactory. */
typedef struct {
    ParsedUrl *url;
    const Site *site;
    Job *fallback_job; /* or NULL */
    /* The leader's alone, or else that job's. */
    Encoded source;
    GBytes *drawing; /* what is sent of an SVG that is passed through; or NULL */
} UrlOnSite;

static UrlOnSite *context_of(const Delivery *delivery) {
    return delivery->factory.context;
}

/* NULL until the URL is parsed. */
static const ParsedUrl *url_of(const Request *request) {
    return request->state ? context_of(request->state)->url : NULL;
}

/* Replies */

static unsigned status_for(const GError *error, const FetchOutcome *source) {
    if (source && source->error && source->origin_status >= 400 && source->origin_status < 500)
        return (unsigned)source->origin_status;
    switch (error->code) {
    case ERROR_NO_TOKEN:
    case ERROR_BAD_TOKEN:
        return MHD_HTTP_FORBIDDEN;
    case ERROR_BAD_PIPELINE:
    case ERROR_BAD_SOURCE:
    case ERROR_SOURCE_NOT_ALLOWED:
    case ERROR_TOO_MANY_REDIRECTS:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_IMAGE_TOO_LARGE:
    case ERROR_SOURCE_TOO_LARGE:
    case ERROR_UNKNOWN_FORMAT:
    case ERROR_UNSUPPORTED_FORMAT:
    case ERROR_NOT_IMPLEMENTED:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case ERROR_OVERLOADED:
        return MHD_HTTP_TOO_MANY_REQUESTS;
    case ERROR_DEADLINE:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return problem_for(error)->status;
    }
}

static bool refuse(Request *request, const GError *error) {
    const Delivery *delivery = request->state;
    const FetchOutcome *source = delivery && delivery->leader ? delivery->leader->source : NULL;
    const bool hides_message =
        delivery && url_of(request)->hides_source && (!source || source->error);
    if (hides_message)
        log_line(LOG_LEVEL_DEBUG, "%s: %s", request->id, error->message);
    return reply_problem_as_text(request, status_for(error, source), error,
                                 hides_message ? problem_for(error)->title : error->message);
}

static void add_disposition(Request *request, const char *extension) {
    const ParsedUrl *url = url_of(request);
    g_autofree char *own = disposition_name_of(url->source);
    char *dot = strrchr(own, '.');
    if (dot)
        *dot = '\0';
    const char *given = url->options.file_name;
    const char *stem = given && *given ? given : *own ? own : "image";
    extension = extension ? extension : dot ? dot + 1 : "";
    g_autofree char *name = g_strconcat(stem, *extension ? "." : "", extension, NULL);
    g_autofree char *value = disposition_new(url->options.is_attachment, name);
    reply_add_result_header(request, MHD_HTTP_HEADER_CONTENT_DISPOSITION, value);
}

/* `source` is NULL for the fallback image. */
static bool send_result(Request *request, const Job *job, const FetchOutcome *source,
                        GError **error) {
    const JobResult *result = job ? job_outcome(job)->results : NULL;
    add_disposition(request, result ? format_extension(result->format) : NULL);
    if (result)
        return results_send(request, job, source, error);
    const Delivery *delivery = request->state;
    const UrlOnSite *maker = context_of(source ? delivery->leader : delivery);
    const Encoded whole = source ? (Encoded){source->data, source->size} : maker->source;
    const Encoded file = maker->drawing ? encoded_part(maker->drawing) : whole;
    g_autofree char *type = media_type_find(whole, source ? source->identity.media_type : "");
    if (!type)
        return fail(error, ERROR_UNKNOWN_FORMAT,
                    "the source is no image, video or audio file, and raw sends only those");
    const Header headers[] = {{MHD_HTTP_HEADER_CONTENT_TYPE, type}, {0}};
    return reply_borrowed(request, MHD_HTTP_OK, file.data, file.size, headers);
}

/* Requests */

static const char *prefix(const Config *config) {
    return config->dialect->prefix;
}

/* A signature, which imgproxy_url_parse checks, stands in for a token. */
static bool authorise(Request *request, GError **error) {
    return signer_has_keys(&request->config->signer) || access_check(request, true, error);
}

static bool choose_pipeline(void *context, const ImageHeader *header, Pipeline **pipeline,
                            GError **error) {
    UrlOnSite *own = context;
    if (!imgproxy_url_pipeline(own->url, header, own->site, pipeline, error))
        return false;
    if (*pipeline || header->format != FORMAT_SVG)
        return true;
    /* An SVG's header is read on a codec thread, so a large one holds up no connection here. */
    g_bytes_unref(own->drawing);
    own->drawing = svg_without_scripts(own->source, error);
    return own->drawing != NULL;
}

static Job *make_job(void *context, Engine *engine, Encoded source, GError **error) {
    ((UrlOnSite *)context)->source = source;
    return job_new_choosing(engine, choose_pipeline, context, source, error);
}

static void free_context(void *context) {
    UrlOnSite *own = context;
    job_free(own->fallback_job);
    imgproxy_url_free(own->url);
    g_bytes_unref(own->drawing);
    g_free(own);
}

/* The fallback image */

static bool blame_fallback(GError **error) {
    g_prefix_error(error, "imgproxy-fallback-image: ");
    return false;
}

static bool send_fallback(Request *request, GError **error) {
    const Job *job = context_of(request->state)->fallback_job;
    if (job_outcome(job)->error)
        return fail_with(error, job_outcome(job)->error) || blame_fallback(error);
    return send_result(request, job, NULL, error);
}

static void abandon_fallback(void *delivery) {
    job_abandon(context_of(delivery)->fallback_job);
}

/* The reply has no validators, so that a cache asks for the source afresh. */
static bool recover(Request *request, const GError *cause, GError **error) {
    const FallbackImage *fallback = &request->config->dialect->fallback;
    const Delivery *delivery = request->state;
    UrlOnSite *own = context_of(delivery);
    if (own->url->options.raw || !fallback_image_covers(fallback, cause))
        return fail_with(error, cause);
    log_line(LOG_LEVEL_DEBUG, "%s: sending the fallback image: %s", request->id, cause->message);
    request->problem_code = problem_for(cause)->code;
    request->result_status = fallback->status ?: status_for(cause, delivery->leader->source);
    reply_add_result_header(request, "Fallback-Image", "1");
    delivery_add_cache_control(request, fallback->max_age_seconds);
    g_clear_pointer(&own->drawing, g_bytes_unref);
    own->fallback_job = make_job(own, request->server->engine, encoded_part(fallback->file), error);
    if (!own->fallback_job)
        return blame_fallback(error);
    request_suspend(request, send_fallback, abandon_fallback);
    job_submit(own->fallback_job, request_resume, request);
    return true;
}

/* The route */

static const char *client_hint(const Request *request, const char *name) {
    const char *value = request_header(request, name);
    return value ? value : request_header(request, name + strlen("Sec-CH-"));
}

static bool handle(Request *request, GError **error) {
    const Dialect *dialect = request->config->dialect;
    const Hints hints = {request_header(request, MHD_HTTP_HEADER_ACCEPT),
                         client_hint(request, "Sec-CH-DPR"), client_hint(request, "Sec-CH-Width")};
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    ParsedUrl *url =
        imgproxy_url_parse(dialect, &request->config->signer,
                           dialect_strip_prefix(dialect, request->target), hints, now, error);
    if (!url)
        return false;
    request->varies_by = dialect_varies_by(dialect);
    /* A raw source is not checked past its start, and is served from the site's own origin. The
     * policy keeps an SVG from running scripts, and nosniff keeps files from passing for pages. */
    reply_add_result_header(
        request, "Content-Security-Policy",
        "default-src 'none'; img-src data:; media-src 'self'; style-src 'unsafe-inline'; sandbox");
    reply_add_result_header(request, "X-Content-Type-Options", "nosniff");

    request->expires_at = MAX(url->options.expires, 0);
    const DeliveryOptions options = {
        .source = url->source,
        .key = url->key,
        .max_bytes = (size_t)url->options.max_source_bytes,
        .max_age_seconds = dialect->max_age_seconds,
        .factory = {url->options.raw ? NULL : make_job, free_context,
                    g_memdup2(&(UrlOnSite){.url = url, .site = request->config->site},
                              sizeof(UrlOnSite))},
    };
    return delivery_start(request, &request->server->services->deliveries, &options, error);
}

/* Without the signature, or the source's secrets. */
static char *censor(const Request *request) {
    const Dialect *dialect = request->config->dialect;
    const ParsedUrl *url = url_of(request);
    /* Where the presets belong, a URL that did not parse may have its source. */
    g_autofree char *options =
        dialect->only_presets && !url
            ? g_strdup("")
            : imgproxy_url_show_options(dialect, dialect_strip_prefix(dialect, request->target));
    g_autoptr(Location) source = url ? location_parse(url->source, NULL) : NULL;
    return g_strconcat(dialect->prefix, "/-", options, "/plain/", source ? source->shown : "-",
                       NULL);
}

const Route ROUTE_IMGPROXY = {"/imgproxy/",           .is_work = true,     .needs_room = true,
                              .needs_no_token = true, .prefix = prefix,    .authorise = authorise,
                              .handle = handle,       .send = send_result, .recover = recover,
                              .refuse = refuse,       .censor = censor};
