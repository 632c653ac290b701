#include "pipeline/parsed.h"

#include <string.h>

struct Presets {
    GPtrArray *names;
    GPtrArray *pipelines; /* in the same order */
};

static void free_pipeline(gpointer pipeline) {
    pipeline_free(pipeline);
}

Presets *presets_new(void) {
    Presets *presets = g_new(Presets, 1);
    presets->names = g_ptr_array_new_with_free_func(g_free);
    presets->pipelines = g_ptr_array_new_with_free_func(free_pipeline);
    return presets;
}

void presets_free(Presets *presets) {
    if (!presets)
        return;
    g_ptr_array_unref(presets->names);
    g_ptr_array_unref(presets->pipelines);
    g_free(presets);
}

static const Pipeline *look_up(const Presets *presets, const char *name) {
    for (guint i = 0; i < presets->names->len; i++) {
        if (g_ascii_strcasecmp(presets->names->pdata[i], name) == 0)
            return presets->pipelines->pdata[i];
    }
    return NULL;
}

const Pipeline *presets_find(const Presets *presets, const char *name, GError **error) {
    if (!presets || presets->names->len == 0) {
        fail(error, ERROR_BAD_PIPELINE,
             "unknown preset '%.60s'; define it first, under [presets] in prismd.conf", name);
        return NULL;
    }
    const Pipeline *pipeline = look_up(presets, name);
    if (!pipeline)
        fail_unknown(error, "preset", name, (const char *const *)presets->names->pdata,
                     presets->names->len);
    return pipeline;
}

static Pipeline *parse_either_form(const char *text, const Presets *presets, GError **error) {
    text += byte_order_mark_length(text, strlen(text));
    while (g_ascii_isspace(*text))
        text++;
    if (*text == '\0') {
        fail(error, ERROR_BAD_PIPELINE, "it is empty; give a pipeline, such as op=blur:2");
        return NULL;
    }
    if (*text == '{' || *text == '[')
        return pipeline_parse(NULL, text, strlen(text), presets, error);
    return pipeline_parse(text, NULL, 0, presets, error);
}

bool presets_add(Presets *presets, const char *name, const char *text, GError **error) {
    if (look_up(presets, name))
        return fail(error, ERROR_BAD_PIPELINE, "preset '%s' is defined twice; rename one", name);
    Pipeline *pipeline = parse_either_form(text, presets, error);
    if (!pipeline) {
        g_prefix_error(error, "preset '%s': ", name);
        return false;
    }
    g_ptr_array_add(presets->names, g_strdup(name));
    g_ptr_array_add(presets->pipelines, pipeline);
    return true;
}
