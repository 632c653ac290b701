#include "batch/keys.h"

#include "base/query.h"
#include "base/suggest.h"
#include "batch/names.h"
#include "pipeline/query.h"

#include <fnmatch.h>
#include <string.h>

static bool read_manifest(BatchKeys *keys, const char *value, GError **error) {
    g_autoptr(GString) safe = g_string_new(NULL);
    name_make_safe(value, safe);
    name_shorten(safe, safe->len);
    if (!g_str_equal(safe->str, value) || safe->len > NAME_MAX_BYTES)
        return fail(error, ERROR_BAD_REQUEST,
                    "manifest is \"%.80s\", which is too long or no plain relative path; give a "
                    "name such as report.json",
                    value);
    g_free(keys->manifest);
    keys->manifest = g_strdup(value);
    return true;
}

static bool read_on_error(BatchKeys *keys, const char *value, GError **error) {
    keys->drops_samples = g_ascii_strcasecmp(value, "drop-sample") == 0;
    return keys->drops_samples || g_ascii_strcasecmp(value, "skip") == 0 ||
           fail(error, ERROR_BAD_REQUEST, "on-error takes skip or drop-sample, not \"%.80s\"",
                value);
}

static bool read_results(BatchKeys *keys, const char *value, GError **error) {
    bool results;
    if (!read_switch(value, &results))
        return fail(error, ERROR_BAD_REQUEST, "results takes true or false, not \"%.80s\"", value);
    keys->only_measures = !results;
    return true;
}

enum { KEY_INCLUDE, KEY_ON_ERROR, KEY_MANIFEST, KEY_MEASURE, KEY_RESULTS, KEY_COUNT };

static const char *const KEYS[KEY_COUNT + 1] = {[KEY_INCLUDE] = "include",
                                                [KEY_ON_ERROR] = "on-error",
                                                [KEY_MANIFEST] = "manifest",
                                                [KEY_MEASURE] = "measure",
                                                [KEY_RESULTS] = "results"};

static bool read_value(BatchKeys *keys, int32_t key, const char *value, GError **error) {
    if (!value || !*value || !g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_BAD_REQUEST,
                    "%s is empty or badly escaped; give a value in percent-encoded UTF-8",
                    KEYS[key]);
    if (key == KEY_INCLUDE) {
        g_ptr_array_add(keys->includes, g_strdup(value));
        return true;
    }
    if (key == KEY_MEASURE)
        return measures_read(value, &keys->measures, error);
    return (key == KEY_MANIFEST  ? read_manifest
            : key == KEY_RESULTS ? read_results
                                 : read_on_error)(keys, value, error);
}

static bool check_other_key(const Site *site, const char *name, const char *value, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (pipeline_check_key(site, name, value, &cause))
        return true;
    const char *near = suggest_nearest(name, KEYS, KEY_COUNT);
    if (near)
        return fail(error, ERROR_BAD_PIPELINE, "unknown key '%s'. Did you mean '%s'?", name, near);
    return fail(error, ERROR_BAD_PIPELINE,
                "%s. A batch's query also takes include, on-error, manifest, measure and results",
                cause->message);
}

/* The pipeline's parser reports the bad escapes in its own pairs. */
static bool read_pair(BatchKeys *keys, const QueryPair *pair, const Site *site, GError **error) {
    g_autofree char *name = query_decode_new(pair->key, ERROR_BAD_REQUEST, NULL);
    g_autofree char *value = query_decode_new(pair->value, ERROR_BAD_REQUEST, NULL);
    const int32_t key = name ? find_word(KEYS, name) : -1;
    if (key >= 0)
        return read_value(keys, key, value, error);
    query_append(keys->pipeline, pair);
    return !name || !*name || !value || check_other_key(site, name, value, error);
}

bool batch_keys_read(BatchKeys *keys, const char *query, const Site *site, GError **error) {
    *keys = (BatchKeys){.manifest = g_strdup("manifest.json"),
                        .includes = g_ptr_array_new_with_free_func(g_free),
                        .pipeline = g_string_new(NULL)};
    for (QueryPair pair; query_next(&query, &pair);) {
        if (!read_pair(keys, &pair, site, error))
            return false;
    }
    return !keys->only_measures || keys->measures ||
           fail(error, ERROR_BAD_REQUEST,
                "results is false, which leaves nothing to do; add measure, as in measure=phash");
}

void batch_keys_clear(BatchKeys *keys) {
    g_free(keys->manifest);
    g_ptr_array_unref(keys->includes);
    g_string_free(keys->pipeline, true);
}

bool batch_keys_include(const BatchKeys *keys, const char *path) {
    if (keys->includes->len == 0)
        return true;
    locale_t before = uselocale(names_locale());
    bool matches = false;
    for (guint index = 0; !matches && index < keys->includes->len; index++) {
        const char *glob = g_ptr_array_index(keys->includes, index);
        matches = fnmatch(glob, strchr(glob, '/') ? path : path_base(path), FNM_CASEFOLD) == 0;
    }
    uselocale(before);
    return matches;
}
