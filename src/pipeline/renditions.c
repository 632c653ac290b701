/* The JSON member "renditions": named pipelines that each go on from the shared operations. */
#include "pipeline/parsed.h"

#include <string.h>

#define EXAMPLE "{\"small\": {\"ops\": [\"thumbnail:256\"]}}"

static void clear_rendition(void *element) {
    Rendition *rendition = element;
    g_free(rendition->name);
    pipeline_free(rendition->pipeline);
}

/* Names become parts of file names, which may not tell case apart. */
static bool check_name(const GArray *earlier, const char *name, GError **error) {
    if (!site_check_name(name, NULL))
        return fail(error, ERROR_BAD_PIPELINE,
                    "its name must be 1 to 40 letters from a to z, digits, - and _");
    for (guint index = 0; index < earlier->len; index++) {
        if (g_ascii_strcasecmp(name, g_array_index(earlier, Rendition, index).name) == 0)
            return fail(error, ERROR_BAD_PIPELINE, "its name is given twice; rename one");
    }
    return true;
}

static bool fail_nested(GError **error) {
    return fail(error, ERROR_BAD_PIPELINE, "a rendition cannot have renditions of its own");
}

static bool check_is_own_matter(const Pipeline *pipeline, GError **error) {
    static const int32_t DECODING_KEYS[] = {OUTPUT_PAGE, OUTPUT_CHANNEL, OUTPUT_PARTIAL,
                                            OUTPUT_COLORSPACE};
    for (size_t index = 0; index < G_N_ELEMENTS(DECODING_KEYS); index++) {
        if (pipeline->output[DECODING_KEYS[index]].given)
            return fail(error, ERROR_BAD_PIPELINE,
                        "%s applies to the one decoding that all share; give it beside renditions",
                        OUTPUT_KEYS.items[DECODING_KEYS[index]].name);
    }
    return !pipeline->renditions || fail_nested(error);
}

static bool add_rendition(Pipeline *parent, const char *name, json_t *value, GError **error) {
    if (!check_name(parent->renditions, name, error))
        return false;
    if (!json_is_object(value) && !json_is_string(value))
        return fail(error, ERROR_BAD_PIPELINE, "it must be a pipeline, as in " EXAMPLE);
    g_autoptr(Pipeline) pipeline = pipeline_parse_rendition(value, parent->site, error);
    if (!pipeline || !check_is_own_matter(pipeline, error))
        return false;
    const Rendition rendition = {g_strdup(name), g_steal_pointer(&pipeline)};
    g_array_append_val(parent->renditions, rendition);
    return true;
}

bool renditions_read(Pipeline *pipeline, json_t *object, GError **error) {
    if (pipeline->is_rendition)
        return fail_nested(error);
    if (pipeline->renditions)
        return fail(error, ERROR_BAD_PIPELINE, "renditions is given twice; keep one");
    if (json_object_size(object) == 0 || json_object_size(object) > PIPELINE_MAX_RENDITIONS)
        return fail(error, ERROR_BAD_PIPELINE,
                    "renditions must be an object of 1 to %d pipelines, as in " EXAMPLE,
                    PIPELINE_MAX_RENDITIONS);
    pipeline->renditions = g_array_new(false, false, sizeof(Rendition));
    g_array_set_clear_func(pipeline->renditions, clear_rendition);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (!add_rendition(pipeline, name, value, error))
            return rendition_blame(name, error);
    }
    return true;
}

bool rendition_blame(const char *name, GError **error) {
    g_prefix_error(error, "rendition '%.60s': ", name);
    return false;
}

void rendition_output(const Pipeline *shared, const Pipeline *own, Value *output) {
    for (int32_t key = 0; key < OUTPUT_KEY_COUNT; key++) {
        /* The format comes first, and only a tensor has use for a tensor's keys. */
        const bool is_for_tensors = key >= OUTPUT_DTYPE && key <= OUTPUT_STD;
        const bool inherits =
            !own->output[key].given && (!is_for_tensors || output_is_tensor(output, FORMAT_NONE));
        output[key] = inherits ? shared->output[key] : own->output[key];
    }
}

bool pipeline_has_renditions(const Pipeline *pipeline) {
    return pipeline->renditions != NULL;
}

int32_t pipeline_result_count(const Pipeline *pipeline) {
    return pipeline->renditions ? (int32_t)pipeline->renditions->len : 1;
}

const Pipeline *pipeline_result_output(const Pipeline *pipeline, int32_t index, Value *output) {
    const Pipeline *own =
        pipeline->renditions ? pipeline_rendition(pipeline, (guint)index)->pipeline : pipeline;
    rendition_output(pipeline, own, output);
    return own;
}

bool pipeline_any_output(const Pipeline *pipeline, bool (*test)(const Value *output)) {
    if (!pipeline->renditions)
        return test(pipeline->output);
    for (int32_t index = 0; index < pipeline_result_count(pipeline); index++) {
        Value output[OUTPUT_KEY_COUNT];
        pipeline_result_output(pipeline, index, output);
        if (test(output))
            return true;
    }
    return false;
}

const char *pipeline_rendition_name(const Pipeline *pipeline, unsigned index) {
    return pipeline->renditions && index < pipeline->renditions->len
               ? pipeline_rendition(pipeline, index)->name
               : NULL;
}
