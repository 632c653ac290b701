#include "batch/keys.h"

#include "batch/names.h"

#include <fnmatch.h>
#include <string.h>

static bool read_manifest(BatchKeys *keys, const char *value, GError **error) {
    g_autoptr(GString) safe = g_string_new(NULL);
    name_make_safe(value, safe);
    if (!g_str_equal(safe->str, value) || safe->len > NAME_MAX_BYTES)
        return fail(error, ERROR_BAD_REQUEST,
                    "manifest is \"%.80s\", which is no plain relative path; give a name such as "
                    "report.json",
                    value);
    g_free(keys->manifest);
    keys->manifest = g_strdup(value);
    return true;
}

static bool read_include(BatchKeys *keys, const char *value, GError **error G_GNUC_UNUSED) {
    g_ptr_array_add(keys->includes, g_strdup(value));
    return true;
}

static bool read_on_error(BatchKeys *keys, const char *value, GError **error) {
    keys->drops_samples = g_ascii_strcasecmp(value, "drop-sample") == 0;
    return keys->drops_samples || g_ascii_strcasecmp(value, "skip") == 0 ||
           fail(error, ERROR_BAD_REQUEST, "on-error takes skip or drop-sample, not \"%.80s\"",
                value);
}

static const struct {
    const char *name;
    bool (*read)(BatchKeys *keys, const char *value, GError **error);
} readers[] = {{"manifest", read_manifest}, {"include", read_include}, {"on-error", read_on_error}};

static bool read_pair(BatchKeys *keys, char *pair, GError **error) {
    const size_t length = strcspn(pair, "=");
    for (size_t index = 0; index < G_N_ELEMENTS(readers); index++) {
        const char *name = readers[index].name;
        if (length != strlen(name) || g_ascii_strncasecmp(pair, name, length) != 0)
            continue;
        char *encoded = pair + length + (pair[length] == '=');
        g_autofree char *value = g_uri_unescape_string(g_strdelimit(encoded, "+", ' '), NULL);
        if (!value || !*value || !g_utf8_validate(value, -1, NULL))
            return fail(error, ERROR_BAD_REQUEST,
                        "%s is empty or badly escaped; give a value in percent-encoded UTF-8",
                        name);
        return readers[index].read(keys, value, error);
    }
    g_string_append_c(g_string_append(keys->pipeline, pair), '&');
    return true;
}

bool batch_keys_read(BatchKeys *keys, const char *query, GError **error) {
    *keys = (BatchKeys){.manifest = g_strdup("manifest.json"),
                        .includes = g_ptr_array_new_with_free_func(g_free),
                        .pipeline = g_string_new(NULL)};
    g_auto(GStrv) pairs = g_strsplit(query ? query : "", "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (!read_pair(keys, *pair, error))
            return false;
    }
    return true;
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
