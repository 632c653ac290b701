/* Builds a pipeline from its layers: a preset, then JSON, then the query. A later layer's
 * operations run after those of an earlier one, and its output keys and renditions win. */
#include "pipeline/output_tensor.h"
#include "pipeline/parsed.h"

#include <string.h>

Pipeline *pipeline_new(const Site *site) {
    /* Most of the calls are never used, so each is cleared only when it is added. */
    Pipeline *pipeline = g_atomic_rc_box_new(Pipeline);
    memset(pipeline, 0, offsetof(Pipeline, calls));
    pipeline->site = site;
    return pipeline;
}

Pipeline *pipeline_ref(Pipeline *pipeline) {
    return g_atomic_rc_box_acquire(pipeline);
}

static void pipeline_clear(void *data) {
    Pipeline *pipeline = data;
    if (pipeline->renditions)
        g_array_unref(pipeline->renditions);
    for (int32_t i = 0; i < pipeline->call_count; i++)
        arguments_unref_values(pipeline->calls[i].operation->arguments, pipeline->calls[i].values);
    seconds_clear(pipeline);
    if (pipeline->adopted)
        pipeline->adopted->free(pipeline->adopted);
}

void pipeline_free(Pipeline *pipeline) {
    if (pipeline)
        g_atomic_rc_box_release_full(pipeline, pipeline_clear);
}

static bool check_room(const Pipeline *pipeline, int32_t more, GError **error) {
    return pipeline->call_count + more <= PIPELINE_MAX_OPERATIONS ||
           fail(error, ERROR_BAD_PIPELINE,
                "a pipeline has at most %d operations; split it over two requests",
                PIPELINE_MAX_OPERATIONS);
}

Call *pipeline_add_call(Pipeline *pipeline, const char *name, GError **error) {
    const Operation *operation = site_find_operation(pipeline->site, name, error);
    if (!operation || !check_room(pipeline, 1, error))
        return NULL;
    Call *call = &pipeline->calls[pipeline->call_count++];
    *call = (Call){.operation = operation};
    return call;
}

bool fail_no_arguments(GError **error, const char *word) {
    return fail(error, ERROR_BAD_PIPELINE, "takes no arguments; leave out '%.60s'", word);
}

int32_t call_find_argument(const Call *call, const char *name, GError **error) {
    int32_t position = arguments_find(call->operation->arguments, name);
    if (call->operation->arguments.count == 0)
        fail_no_arguments(error, name);
    else if (position < 0)
        fail_unknown_argument(error, "argument", name, call->operation->arguments, NULL);
    return position;
}

bool call_complete(Call *call, GError **error) {
    const Operation *operation = call->operation;
    return arguments_complete(operation->arguments, call->values, error) &&
           (!operation->check || operation->check(call->values, error));
}

bool call_blame(const Call *call, GError **error) {
    g_prefix_error(error, "%s: ", call->operation->name);
    return false;
}

static bool fail_second_preset(GError **error) {
    return fail(error, ERROR_BAD_PIPELINE, "preset is given twice; keep one");
}

bool pipeline_name_preset(Pipeline *pipeline, const char *name, GError **error) {
    if (pipeline->preset)
        return fail_second_preset(error);
    pipeline->preset = site_find_preset(pipeline->site, name, error);
    return pipeline->preset != NULL;
}

static bool put_under(Pipeline *pipeline, const Pipeline *base, GError **error) {
    if (!check_room(pipeline, base->call_count, error))
        return false;
    memmove(pipeline->calls + base->call_count, pipeline->calls,
            (size_t)pipeline->call_count * sizeof(Call));
    pipeline->call_count += base->call_count;
    for (int32_t i = 0; i < base->call_count; i++) {
        pipeline->calls[i] = base->calls[i];
        arguments_ref_values(base->calls[i].operation->arguments, pipeline->calls[i].values);
    }
    for (int32_t key = 0; key < OUTPUT_KEY_COUNT; key++) {
        if (!pipeline->output[key].given)
            pipeline->output[key] = base->output[key];
    }
    if (!pipeline->renditions && base->renditions)
        pipeline->renditions = g_array_ref(base->renditions);
    return seconds_take_over(pipeline, base, error);
}

static bool put_json_under(Pipeline *pipeline, const char *json, size_t length, GError **error) {
    g_autoptr(Pipeline) base = pipeline_new(pipeline->site);
    base->is_rendition = pipeline->is_rendition;
    if (!pipeline_read_json(base, json, length, error))
        return false;
    if (base->preset && pipeline->preset)
        return fail_second_preset(error);
    if (base->preset)
        pipeline->preset = base->preset;
    return put_under(pipeline, base, error);
}

static bool read_layers(Pipeline *pipeline, const char *query, const char *json, size_t json_length,
                        GError **error) {
    g_autofree char *pieces = g_strdup(query);
    const char *json_in_query = NULL;
    if (pieces && !pipeline_read_query(pipeline, pieces, &json_in_query, error))
        return false;
    if (json && json_in_query)
        return fail(error, ERROR_BAD_PIPELINE,
                    "pipeline is given both in the query and as a part; keep one");
    if (json_in_query) {
        json = json_in_query;
        json_length = strlen(json);
    }
    if (json && !put_json_under(pipeline, json, json_length, error))
        return false;
    const Pipeline *preset = g_steal_pointer(&pipeline->preset);
    return (!preset || put_under(pipeline, preset, error)) &&
           arguments_complete(OUTPUT_KEYS, pipeline->output, error) &&
           seconds_collect(pipeline, error);
}

Pipeline *pipeline_parse_rendition(json_t *value, const Site *site, GError **error) {
    g_autoptr(Pipeline) pipeline = pipeline_new(site);
    pipeline->is_rendition = true;
    const bool read = (json_is_string(value) || pipeline_read_object(pipeline, value, error)) &&
                      read_layers(pipeline, json_string_value(value), NULL, 0, error);
    return read ? g_steal_pointer(&pipeline) : NULL;
}

static bool check_outputs(const Pipeline *pipeline, GError **error) {
    if (!pipeline->renditions)
        return output_check_tensor(pipeline->output, error);
    for (guint index = 0; index < pipeline->renditions->len; index++) {
        const Rendition *rendition = pipeline_rendition(pipeline, index);
        Value output[OUTPUT_KEY_COUNT];
        rendition_output(pipeline, rendition->pipeline, output);
        if (!output_check_tensor(output, error) ||
            !check_room(pipeline, rendition->pipeline->call_count, error))
            return rendition_blame(rendition->name, error);
    }
    return true;
}

/* Messages quote the request, which may hold any bytes and is cut short at any of them. */
static void make_message_valid(GError *error) {
    g_autofree char *raw = error->message;
    error->message = g_utf8_make_valid(raw, -1);
}

Pipeline *pipeline_parse(const char *query, const char *json, size_t json_length, const Site *site,
                         GError **error) {
    g_autoptr(Pipeline) pipeline = pipeline_new(site);
    if (read_layers(pipeline, query, json, json_length, error) && check_outputs(pipeline, error) &&
        seconds_check_used(pipeline, error))
        return g_steal_pointer(&pipeline);
    if (error)
        make_message_valid(*error);
    return NULL;
}

bool pipeline_accept(Pipeline *pipeline, const char *header) {
    if (!pipeline_any_output(pipeline, output_negotiates))
        return false;
    pipeline->acceptance = acceptance_read(header);
    return true;
}
