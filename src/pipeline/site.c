#include "pipeline/parsed.h"

#include "base/file.h"
#include "ops/watermark.h"

#include <string.h>

typedef struct {
    char *name;
    Pipeline *pipeline; /* NULL if it names a filter that did not load */
    GError *fault;
} Preset;

struct Site {
    atomic_uint references; /* ThreadSanitizer cannot see GLib's counts */
    Operation *watermark;
    GArray *operations; /* of borrowed pointers */
    GArray *filters;    /* of FilterEntry */
    GArray *presets;    /* of Preset */
};

static void clear_filter(void *element) {
    FilterEntry *entry = element;
    g_free(entry->name);
    site_filter_operation_unref(entry->operation);
    g_free(entry->fault);
}

static void clear_preset(void *element) {
    Preset *preset = element;
    g_free(preset->name);
    pipeline_free(preset->pipeline);
    g_clear_error(&preset->fault);
}

/* A zeroed element follows the last. */
static GArray *list_new(guint element_bytes, GDestroyNotify clear) {
    GArray *list = g_array_sized_new(true, false, element_bytes, 1);
    g_array_set_clear_func(list, clear);
    return list;
}

Site *site_new(void) {
    Site *site = g_new(Site, 1);
    *site = (Site){.references = 1,
                   .watermark = watermark_operation_new(),
                   .operations = list_new(sizeof(Operation *), NULL),
                   .filters = list_new(sizeof(FilterEntry), clear_filter),
                   .presets = list_new(sizeof(Preset), clear_preset)};
    for (size_t i = 0; OPERATIONS[i]; i++)
        g_array_append_val(site->operations, OPERATIONS[i]);
    g_array_append_val(site->operations, site->watermark);
    return site;
}

Site *site_ref(Site *site) {
    site->references++;
    return site;
}

void site_unref(Site *site) {
    if (!site || --site->references > 0)
        return;
    g_array_unref(site->presets); /* first, since they borrow the operations */
    g_array_unref(site->filters);
    g_array_unref(site->operations);
    site->watermark->free(site->watermark);
    g_free(site);
}

/* Operations */

void site_add_watermark(Site *site, const char *name, Image pixels, int32_t orientation) {
    watermark_add(site->watermark, name, pixels, orientation);
}

bool site_keep_watermarks(Site *site, const Backend *backend, GError **error) {
    return watermark_keep_on_device(site->watermark, backend, error);
}

const Operation *site_watermarks(const Site *site) {
    return site->watermark;
}

void site_add_filter(Site *site, FilterEntry entry) {
    g_array_append_val(site->filters, entry);
    if (entry.operation)
        g_array_append_val(site->operations, entry.operation);
}

const FilterEntry *site_filters(const Site *site) {
    return (const FilterEntry *)site->filters->data;
}

const Operation *const *site_operations(const Site *site) {
    return site ? (const Operation *const *)site->operations->data : OPERATIONS;
}

const FilterEntry *site_find_filter(const Site *site, const char *name) {
    if (!site)
        return NULL;
    for (const FilterEntry *entry = site_filters(site); entry->name; entry++) {
        if (g_ascii_strcasecmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

const Operation *site_find_operation(const Site *site, const char *name, GError **error) {
    const Operation *operation = operation_find(site_operations(site), name, error);
    const FilterEntry *broken = operation ? NULL : site_find_filter(site, name);
    if (broken) {
        g_clear_error(error);
        fail(error, ERROR_BROKEN_FILTER,
             "the filter %s is out of use until its file is mended and prismd is reloaded: %s",
             broken->name, broken->fault);
    }
    return operation;
}

/* Presets */

static const Preset *look_up_preset(const Site *site, const char *name) {
    for (const Preset *preset = (const Preset *)site->presets->data; preset->name; preset++) {
        if (g_ascii_strcasecmp(preset->name, name) == 0)
            return preset;
    }
    return NULL;
}

static bool fail_unknown_preset(const Site *site, const char *name, GError **error) {
    if (!site || site->presets->len == 0)
        return fail(error, ERROR_BAD_PIPELINE,
                    "unknown preset '%.60s'; define it first, under [presets] in prismd.conf",
                    name);
    g_autofree const char **names = g_new(const char *, site->presets->len);
    for (guint i = 0; i < site->presets->len; i++)
        names[i] = g_array_index(site->presets, Preset, i).name;
    return fail_unknown(error, "preset", name, names, site->presets->len);
}

const Pipeline *site_find_preset(const Site *site, const char *name, GError **error) {
    const Preset *preset = site ? look_up_preset(site, name) : NULL;
    if (!preset)
        fail_unknown_preset(site, name, error);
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

bool site_add_preset(Site *site, const char *name, const char *text, GError **error) {
    if (look_up_preset(site, name))
        return fail(error, ERROR_BAD_PIPELINE, "preset '%s' is defined twice; rename one", name);
    Preset preset = {0};
    preset.pipeline = parse_either_form(text, site, &preset.fault);
    g_prefix_error(&preset.fault, "preset '%s': ", name);
    if (preset.fault && preset.fault->code != ERROR_BROKEN_FILTER) {
        g_propagate_error(error, preset.fault);
        return false;
    }
    preset.name = g_strdup(name);
    g_array_append_val(site->presets, preset);
    return true;
}

/* The current site */

Site *current_site_get(CurrentSite *current) {
    pthread_mutex_lock(&current->lock);
    Site *site = site_ref(current->site);
    pthread_mutex_unlock(&current->lock);
    return site;
}

void current_site_set(CurrentSite *current, Site *site) {
    pthread_mutex_lock(&current->lock);
    Site *last = current->site;
    current->site = site;
    pthread_mutex_unlock(&current->lock);
    site_unref(last);
}

bool site_check_name(const char *name, GError **error) {
    enum { NAME_MAX_LENGTH = 40 };
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    return (length > 0 && length <= NAME_MAX_LENGTH && !name[length]) ||
           fail(error, ERROR_BAD_SETTING,
                "a request could not write the name \"%.80s\"; use up to %d letters from a to z, "
                "digits, - and _",
                name, NAME_MAX_LENGTH);
}
