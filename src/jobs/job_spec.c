#include "jobs/job_spec.h"

#include "base/file.h"
#include "base/suggest.h"
#include "pipeline/seconds.h"

#include <string.h>

#define EXAMPLE                                                                                    \
    "{\"source\": \"local:///a.jpg\", \"pipeline\": \"op=blur:2\", \"destination\": "              \
    "\"local:///b.*\"}"

enum { MAX_SPEC_BYTES = 256 << 10, MAX_ID_LENGTH = 128 };

/* The bytes of an outcome's parts, apart from the names and URLs in them. */
enum { RECORD_BYTES = 200, OUTPUT_BYTES = 120, FAILURE_BYTES = 300 };

bool job_spec_check_size(uint64_t size, GError **error) {
    return size <= MAX_SPEC_BYTES ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "a job has at most %d bytes; it names its image with source", MAX_SPEC_BYTES);
}

/* It ends a subject and a URL, so it has no wildcard and no empty token. */
bool job_spec_check_id(const char *id, GError **error) {
    const size_t length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    return (length > 0 && length <= MAX_ID_LENGTH && !id[length] && id[0] != '.' &&
            id[length - 1] != '.' && !strstr(id, "..")) ||
           fail(error, ERROR_BAD_JOB,
                "an id is 1 to %d letters from a to z, digits, - and _, with single dots between",
                MAX_ID_LENGTH);
}

static bool load(JobSpec *spec, const char *text, size_t size, GError **error) {
    if (size == 0)
        return fail(error, ERROR_BAD_JOB, "the job is empty; write it like " EXAMPLE);
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        return fail(error, ERROR_BAD_JOB, "the job is in UTF-16; save it as UTF-8");
    const size_t start = byte_order_mark_length(text, size);
    json_error_t syntax;
    spec->document =
        json_loadb(text + start, size - start, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &syntax);
    /* What jansson quotes after this may be part of a secret URL. */
    char *quotation = spec->document ? NULL : strstr(syntax.text, " near '");
    if (quotation)
        *quotation = '\0';
    if (!spec->document)
        return fail(error, ERROR_BAD_JOB, "the job is not valid JSON at line %d, column %d: %s",
                    syntax.line, syntax.column, syntax.text);
    return json_is_object(spec->document) ||
           fail(error, ERROR_BAD_JOB, "a job is one JSON object, as in " EXAMPLE);
}

/* The version comes first, since a later one may have other keys. */
static bool check_keys(json_t *document, GError **error) {
    static const char *const keys[] = {"version", "id", "source", "pipeline", "destination", NULL};
    const json_t *version = json_object_get(document, "version");
    if (version && json_number_value(version) != JOB_FORMAT_VERSION)
        return fail(error, ERROR_BAD_JOB,
                    "version must be the number %d, the only one that this prismd knows",
                    JOB_FORMAT_VERSION);
    json_object_set_new(document, "version", json_integer(JOB_FORMAT_VERSION));
    const char *key;
    const json_t *value;
    json_object_foreach(document, key, value) {
        if (g_strv_contains(keys, key))
            continue;
        const char *nearest = suggest_nearest(key, keys, G_N_ELEMENTS(keys) - 1);
        return nearest ? fail(error, ERROR_BAD_JOB, "unknown key \"%.60s\"; did you mean \"%s\"?",
                              key, nearest)
                       : fail(error, ERROR_BAD_JOB,
                              "unknown key \"%.60s\"; a job has version, id, source, pipeline and "
                              "destination",
                              key);
    }
    return true;
}

static const char *read_text(const JobSpec *spec, const char *key, GError **error) {
    const json_t *value = json_object_get(spec->document, key);
    if (!json_is_string(value))
        fail(error, ERROR_BAD_JOB, value ? "%s must be a string" : "the job has no %s", key);
    return json_string_value(value);
}

static bool read_id(JobSpec *spec, const char *id, GError **error) {
    if (!json_object_get(spec->document, "id")) {
        g_autofree char *made = id ? NULL : g_uuid_string_random();
        json_object_set_new(spec->document, "id", json_string(id ? id : made));
    }
    return (spec->id = read_text(spec, "id", error)) && job_spec_check_id(spec->id, error) &&
           (!id || g_str_equal(id, spec->id) ||
            fail(error, ERROR_BAD_JOB, "id is \"%s\", but the subject ends in \"%s\"", spec->id,
                 id));
}

static bool read_pipeline(JobSpec *spec, GError **error) {
    const json_t *value = json_object_get(spec->document, "pipeline");
    if (value && !json_is_string(value) && !json_is_object(value))
        return fail(error, ERROR_BAD_JOB, "pipeline must be an object, or a query as a string");
    const char *query = json_string_value(value);
    g_autofree char *json = json_is_object(value) ? json_dumps(value, JSON_COMPACT) : NULL;
    spec->pipeline = pipeline_parse(query && *query == '?' ? query + 1 : query, json,
                                    json ? strlen(json) : 0, spec->site, error);
    if (spec->pipeline)
        pipeline_accept(spec->pipeline, NULL);
    return spec->pipeline != NULL;
}

static bool read_source(JobSpec *spec, GError **error) {
    if (!(spec->source_url = read_text(spec, "source", error)))
        return false;
    spec->source = location_parse(spec->source_url, error);
    g_prefix_error(error, "source: ");
    return spec->source && store_rules_check(spec->rules, spec->source, error);
}

static bool check_seconds(const JobSpec *spec, GError **error) {
    const Second *second;
    for (int32_t index = 0; (second = pipeline_second(spec->pipeline, index)); index++) {
        if (!second->url)
            return fail(
                error, ERROR_BAD_PIPELINE,
                "an operation names the image '%s'; add with.%s and its URL to the pipeline",
                second->name, second->name);
        g_autoptr(Location) location = location_parse(second->url, error);
        if (!location || !store_rules_check(spec->rules, location, error))
            return second_blame(second->name, error);
    }
    return true;
}

static bool check_result(const JobSpec *spec, const char *rendition, GError **error) {
    const Destination destination = {spec->destination, spec->source, rendition, NULL};
    g_autoptr(Location) result = destination_locate(spec->rules, &destination, error);
    return result != NULL;
}

static bool read_destination(JobSpec *spec, GError **error) {
    const char *url = read_text(spec, "destination", error);
    if (!url || !(spec->destination = destination_parse(url, error)))
        return false;
    if (!pipeline_has_renditions(spec->pipeline))
        return check_result(spec, NULL, error);
    const char *name;
    for (unsigned index = 0; (name = pipeline_rendition_name(spec->pipeline, index)); index++) {
        if (!check_result(spec, name, error))
            return false;
    }
    return true;
}

JobSpec *job_spec_parse(const char *text, size_t size, const char *id, Site *site,
                        StoreRules *rules, GError **error) {
    g_autoptr(JobSpec) spec = g_new(JobSpec, 1);
    *spec = (JobSpec){.site = site_ref(site), .rules = store_rules_ref(rules)};
    return job_spec_check_size(size, error) && load(spec, text, size, error) &&
                   check_keys(spec->document, error) && read_id(spec, id, error) &&
                   read_pipeline(spec, error) && read_source(spec, error) &&
                   check_seconds(spec, error) && read_destination(spec, error)
               ? g_steal_pointer(&spec)
               : NULL;
}

static size_t estimate_outcome(const JobSpec *spec) {
    const size_t destination = strlen(spec->destination->shown);
    size_t outputs = 0;
    const char *name;
    for (unsigned index = 0; pipeline_has_renditions(spec->pipeline) &&
                             (name = pipeline_rendition_name(spec->pipeline, index));
         index++)
        outputs += OUTPUT_BYTES + destination + 2 * strlen(name);
    const size_t failure = FAILURE_BYTES + MAX(destination, strlen(spec->source->shown));
    return RECORD_BYTES + strlen(spec->id) + MAX(outputs, failure);
}

char *job_spec_write(const JobSpec *spec, GError **error) {
    g_autofree char *text = json_dumps(spec->document, JSON_COMPACT);
    const size_t room = estimate_outcome(spec);
    return job_spec_check_size(strlen(text), error)
               ? g_strdup_printf("%-*s", (int)MIN(room, MAX_SPEC_BYTES), text)
               : NULL;
}

void job_spec_free(JobSpec *spec) {
    if (!spec)
        return;
    pipeline_free(spec->pipeline);
    site_unref(spec->site);
    store_rules_unref(spec->rules);
    location_free(spec->source);
    location_free(spec->destination);
    json_decref(spec->document);
    g_free(spec);
}
