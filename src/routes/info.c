/* /v1/info */
#include "base/query.h"
#include "base/suggest.h"
#include "http/access.h"
#include "http/reply.h"
#include "routes/request_image.h"

static json_t *describe_header(const ImageHeader *header) {
    /* clang-format off */
    return json_pack("{s:s, s:i, s:i, s:i, s:i, s:b, s:i, s:b, s:i, s:o*}",
        "format", FORMATS[header->format].name,
        "width", header_upright_width(header),
        "height", header_upright_height(header),
        "channels", header->channels,
        "depth", header->type == SAMPLE_F32 ? 32 : (int)g_bit_storage((gulong)header_white(header)),
        "alpha", image_has_alpha(&(Image){.channels = header->channels}),
        "orientation", header->orientation,
        "profile", header->has_profile,
        "frames", header->frames,
        "bands", header->bands > 0 ? json_integer(header->bands) : NULL);
    /* clang-format on */
}

static bool send_description(Request *request, const Job *job,
                             const FetchOutcome *source G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED) {
    json_t *document = describe_header(job_header(job));
    if (job_outcome(job)->measures) {
        g_autofree char *text = g_strconcat("{", job_outcome(job)->measures, "}", NULL);
        json_object_update_new(document, json_loads(text, 0, NULL));
    }
    return reply_json(request, document);
}

static bool read_pair(const QueryPair *pair, Measures *measures, GError **error) {
    if (query_key_is(pair, "source"))
        return true;
    g_autofree char *key = query_decode_new(pair->key, ERROR_BAD_REQUEST, error);
    g_autofree char *value = key ? query_decode_new(pair->value, ERROR_BAD_REQUEST, error) : NULL;
    if (!value)
        return false;
    if (g_ascii_strcasecmp(key, "measure") == 0)
        return measures_read(value, measures, error);
    if (g_ascii_strcasecmp(key, "stats") != 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "unknown key \"%.80s\"; /v1/info takes only measure, stats and source, and "
                    "pipelines go to /v1/process",
                    key);
    bool stats;
    if (!read_switch(value, &stats))
        return fail(error, ERROR_BAD_REQUEST, "stats takes true or false, not \"%.80s\"", value);
    *measures |= stats ? MEASURES_STATS : 0;
    return true;
}

static Job *make_job(void *measures, Engine *engine, Encoded image, GError **error) {
    return measures ? job_new_measuring(engine, NULL, GPOINTER_TO_UINT(measures), image, error)
                    : job_new_choosing(engine, NULL, NULL, image, error);
}

static bool handle(Request *request, GError **error) {
    Measures measures = 0;
    const char *query = request->query;
    for (QueryPair pair; query_next(&query, &pair);) {
        if (!read_pair(&pair, &measures, error))
            return false;
    }
    g_auto(RequestImage) image = {0};
    if (!request_image_read(request, &image, error) || !request_image_hand_out(&image, NULL, error))
        return false;
    if (image.form.pipeline)
        return fail(error, ERROR_BAD_REQUEST,
                    "/v1/info takes no pipeline; leave that part out, or use /v1/process");
    char key[16];
    g_snprintf(key, sizeof key, "%u", measures);
    return request_image_run(request, &image, key,
                             (JobFactory){make_job, NULL, GUINT_TO_POINTER(measures)}, error);
}

const Route ROUTE_INFO = {"/v1/info",
                          METHODS_GET_AND_POST,
                          .is_work = true,
                          .authorise = access_check_signed,
                          .handle = handle,
                          .send = send_description,
                          .refuse = request_image_refuse};
