/* /v1/info */
#include "base/suggest.h"
#include "http/delivery.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/source_query.h"
#include "http/upload.h"
#include "image/statistics.h"

typedef struct {
    bool stats;
    SourceQuery reference;
    GError **error;
} InfoQuery;

static bool read_key(InfoQuery *query, const char *key, const char *value) {
    if ((!*key && !*value) || (query->reference.source && g_ascii_strcasecmp(key, "source") == 0))
        return true;
    if (g_ascii_strcasecmp(key, "stats") != 0)
        return fail(
            query->error, ERROR_BAD_REQUEST,
            "unknown key \"%.80s\"; /v1/info takes only stats and source, and pipelines go to "
            "/v1/process",
            key);
    return read_switch(value, &query->stats) ||
           fail(query->error, ERROR_BAD_REQUEST, "stats takes true or false, not \"%.80s\"", value);
}

static enum MHD_Result visit_key(void *query, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                 const char *key, const char *value) {
    return read_key(query, key, value ? value : "") ? MHD_YES : MHD_NO;
}

static bool read_request(const Request *request, InfoQuery *query, Form *form) {
    if (!source_query_read(request->query, &query->reference, query->error))
        return false;
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, visit_key, query);
    if (*query->error ||
        !(query->reference.source ? upload_read_beside_source(request, form, query->error)
                                  : upload_read(request, form, query->error)))
        return false;
    return !form->pipeline ||
           fail(query->error, ERROR_BAD_REQUEST,
                "/v1/info takes no pipeline; leave that part out, or use /v1/process");
}

static json_t *describe_header(const ImageHeader *header) {
    /* clang-format off */
    return json_pack("{s:s, s:i, s:i, s:i, s:i, s:b, s:i, s:b, s:i}",
        "format", codec_for(header->format)->name,
        "width", header_upright_width(header),
        "height", header_upright_height(header),
        "channels", header->channels,
        "depth", header->sample_bytes * 8,
        "alpha", image_has_alpha(&(Image){.channels = header->channels}),
        "orientation", header->orientation,
        "profile", header->has_profile,
        "frames", header->frames);
    /* clang-format on */
}

static json_t *describe_extremum(Extremum extremum) {
    return json_pack("{si si si}", "value", extremum.level, "x", extremum.x, "y", extremum.y);
}

static json_t *describe_plane(const PlaneStatistics *plane, double samples) {
    json_t *histogram = json_array();
    for (int32_t bin = 0; bin < STATISTICS_BINS; bin++)
        json_array_append_new(histogram, json_integer(plane->histogram[bin]));
    return json_pack("{sf so so so}", "mean", (double)plane->sum / samples, "min",
                     describe_extremum(plane->minimum), "max", describe_extremum(plane->maximum),
                     "histogram", histogram);
}

static enum MHD_Result send_statistics(Request *request, const Job *job) {
    const JobOutcome *outcome = job_outcome(job);
    if (outcome->error)
        return upload_refuse(request, outcome->error);
    const ImageHeader *header = job_header(job);
    const Statistics *statistics = g_bytes_get_data(outcome->results[0].body, NULL);
    const double samples = (double)header->width * header->height;
    json_t *planes = json_array();
    for (int32_t plane = 0; plane < header->channels; plane++)
        json_array_append_new(planes, describe_plane(&statistics->planes[plane], samples));
    json_t *document = describe_header(header);
    json_object_set_new(document, "stats", planes);
    return reply_json(request, document);
}

static enum MHD_Result send_header(Request *request, Encoded image) {
    ImageHeader header = {0};
    return codec_read_header(image, &header, &request->refusal)
               ? reply_json(request, describe_header(&header))
               : upload_refuse(request, request->refusal);
}

static enum MHD_Result send_measured_upload(Request *request) {
    return send_statistics(request, request->job);
}

static enum MHD_Result describe_upload(Request *request, Encoded image, bool stats) {
    if (!stats)
        return send_header(request, image);
    request->job = job_new(request->service->engine, NULL, image, &request->refusal);
    return upload_submit(request, send_measured_upload);
}

static bool measure_once(void *plan G_GNUC_UNUSED, Engine *engine, Encoded source, const Job *last,
                         Job **next, GError **error) {
    return last || (*next = job_new(engine, NULL, source, error));
}

static enum MHD_Result send_delivery(Request *request) {
    const FlightOutcome *outcome = delivery_outcome(request);
    return outcome->job
               ? send_statistics(request, outcome->job)
               : send_header(request, (Encoded){outcome->source->data, outcome->source->size});
}

static enum MHD_Result describe_source(Request *request, const char *source, bool stats) {
    static const Wording wording = {.succeed = send_delivery, .refuse = reply_problem};
    const Order order = {.source = source,
                         .key = stats ? "stats" : "",
                         .max_age_seconds = delivery_edition(request)->max_age_seconds,
                         .recipe.next_job = stats ? measure_once : NULL,
                         .wording = &wording};
    return delivery_start(request, &order);
}

enum MHD_Result route_info(Request *request) {
    InfoQuery query = {.error = &request->refusal};
    Form form;
    const bool read = read_request(request, &query, &form);
    g_auto(SourceQuery) reference = query.reference;
    if (!read)
        return upload_refuse(request, request->refusal);
    return reference.source ? describe_source(request, reference.source, query.stats)
                            : describe_upload(request, form.image, query.stats);
}
