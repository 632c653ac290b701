#include "pipeline/presets.h"

#include "base/file.h"
#include "base/log.h"
#include "ops/argument.h"
#include "ops/text.h"
#include "pipeline/parsed.h"

#include <string.h>

typedef struct {
    char *name;
    Pipeline *pipeline; /* NULL if it names a filter that did not load */
    GError *fault;
} Preset;

static void clear_preset(void *element) {
    Preset *preset = element;
    g_free(preset->name);
    pipeline_free(preset->pipeline);
    g_clear_error(&preset->fault);
}

GArray *presets_new(void) {
    GArray *presets = g_array_sized_new(true, false, sizeof(Preset), 1);
    g_array_set_clear_func(presets, clear_preset);
    return presets;
}

static const Preset *look_up_preset(const GArray *presets, const char *name) {
    for (const Preset *preset = (const Preset *)presets->data; preset->name; preset++) {
        if (g_ascii_strcasecmp(preset->name, name) == 0)
            return preset;
    }
    return NULL;
}

static bool fail_unknown_preset(const GArray *presets, const char *name, GError **error) {
    if (!presets || presets->len == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "unknown preset '%.60s'; define it first, under [presets] in prismd.conf",
                    name);
    g_autofree const char **names = g_new(const char *, presets->len);
    for (guint i = 0; i < presets->len; i++)
        names[i] = g_array_index(presets, Preset, i).name;
    return fail_unknown(error, "preset", name, names, presets->len);
}

const Pipeline *presets_find(const GArray *presets, const char *name, GError **error) {
    const Preset *preset = presets ? look_up_preset(presets, name) : NULL;
    if (!preset)
        fail_unknown_preset(presets, name, error);
    else if (preset->fault)
        g_propagate_error(error, g_error_copy(preset->fault));
    return preset ? preset->pipeline : NULL;
}

static Pipeline *parse_either_form(const char *text, const Site *site, GError **error) {
    text += byte_order_mark_length(text, strlen(text));
    while (g_ascii_isspace(*text))
        text++;
    if (*text == '\0') {
        fail(error, ERROR_BAD_PIPELINE, "it is empty; give a pipeline, such as op=blur:2");
        return NULL;
    }
    if (*text == '{' || *text == '[')
        return pipeline_parse(NULL, text, strlen(text), site, error);
    return pipeline_parse(text, NULL, 0, site, error);
}

/* It could be meant as a second image, but is more likely misspelt. */
static void warn_of_unknown_marks(const Pipeline *pipeline, const Site *site, const char *name) {
    for (int32_t index = 0; pipeline && site && index < pipeline->call_count; index++) {
        const Call *call = &pipeline->calls[index];
        const bool is_second =
            call->operation == site_watermarks(site) && call->values->keyword == NO_KEYWORD;
        if (is_second && !pipeline_find_second(pipeline, call->values->name)->url)
            log_line(LOG_LEVEL_WARNING,
                     "preset '%s': [watermarks] has no '%s', so each request must send that image",
                     name, call->values->name);
    }
}

bool presets_add(GArray *presets, const Site *site, const char *name, const char *text,
                 GError **error) {
    if (look_up_preset(presets, name))
        return fail(error, ERROR_BAD_PIPELINE, "preset '%s' is defined twice; rename one", name);
    Preset preset = {0};
    preset.pipeline = parse_either_form(text, site, &preset.fault);
    g_prefix_error(&preset.fault, "preset '%s': ", name);
    if (preset.fault && preset.fault->code != ERROR_BROKEN_FILTER) {
        g_propagate_error(error, preset.fault);
        return false;
    }
    warn_of_unknown_marks(preset.pipeline, site, name);
    preset.name = g_strdup(name);
    g_array_append_val(presets, preset);
    return true;
}

static bool check_own_fonts(const Pipeline *pipeline, GError **error) {
    for (const Call *call = pipeline->calls; call < pipeline->calls + pipeline->call_count;
         call++) {
        if (call->operation == &OPERATION_TEXT && !text_check_fonts(call->values, error))
            return call_blame(call, error);
    }
    return true;
}

bool preset_check_fonts(const Pipeline *preset, GError **error) {
    for (guint index = 0; preset->renditions && index < preset->renditions->len; index++) {
        const Rendition *rendition = pipeline_rendition(preset, index);
        if (!check_own_fonts(rendition->pipeline, error))
            return rendition_blame(rendition->name, error);
    }
    return check_own_fonts(preset, error);
}
