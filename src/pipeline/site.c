#include "pipeline/site.h"

#include "ops/watermark.h"
#include "pipeline/presets.h"

#include <string.h>

struct Site {
    Operation *watermark;
    GArray *operations; /* of borrowed pointers */
    GArray *filters;    /* of FilterEntry */
    GArray *presets;
};

static void clear_filter(void *element) {
    FilterEntry *entry = element;
    g_free(entry->name);
    site_filter_operation_unref(entry->operation);
    g_free(entry->fault);
}

/* A zeroed element follows the last. */
static GArray *list_new(guint element_bytes, GDestroyNotify clear) {
    GArray *list = g_array_sized_new(true, false, element_bytes, 1);
    g_array_set_clear_func(list, clear);
    return list;
}

Site *site_new(void) {
    Site *site = g_atomic_rc_box_new(Site);
    *site = (Site){.watermark = watermark_operation_new(),
                   .operations = list_new(sizeof(Operation *), NULL),
                   .filters = list_new(sizeof(FilterEntry), clear_filter),
                   .presets = presets_new()};
    for (size_t i = 0; OPERATIONS[i]; i++)
        g_array_append_val(site->operations, OPERATIONS[i]);
    g_array_append_val(site->operations, site->watermark);
    return site;
}

Site *site_ref(Site *site) {
    return g_atomic_rc_box_acquire(site);
}

static void site_clear(void *data) {
    Site *site = data;
    g_array_unref(site->presets); /* first, since they borrow the operations */
    g_array_unref(site->filters);
    g_array_unref(site->operations);
    site->watermark->free(site->watermark);
}

void site_unref(Site *site) {
    if (site)
        g_atomic_rc_box_release_full(site, site_clear);
}

bool site_check_name(const char *name, GError **error) {
    return name_is_plain(name) ||
           fail(error, ERROR_BAD_SETTING,
                "a request could not write the name \"%.80s\"; use up to %d letters from a to z, "
                "digits, - and _",
                name, NAME_MAX_LENGTH);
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

/* An upgrade may bring an operation of the same name, which must not change the site's results. */
void site_add_filter(Site *site, FilterEntry entry) {
    const Operation *built_in = operation_find(OPERATIONS, entry.name, NULL);
    for (guint index = site->operations->len; index-- > 0;) {
        if (site_operations(site)[index] == built_in)
            g_array_remove_index(site->operations, index);
    }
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

const Pipeline *site_find_preset(const Site *site, const char *name, GError **error) {
    return presets_find(site ? site->presets : NULL, name, error);
}

bool site_add_preset(Site *site, const char *name, const char *text, GError **error) {
    return presets_add(site->presets, site, name, text, error);
}
