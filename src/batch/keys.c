#include "batch/keys.h"

#include "base/suggest.h"
#include "batch/names.h"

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

enum { KEY_INCLUDE, KEY_ON_ERROR, KEY_MANIFEST, KEY_COUNT };

static const char *const KEYS[KEY_COUNT + 1] = {
    [KEY_INCLUDE] = "include", [KEY_ON_ERROR] = "on-error", [KEY_MANIFEST] = "manifest"};
static bool (*const READERS[KEY_COUNT])(BatchKeys *keys, const char *value, GError **error) = {
    [KEY_INCLUDE] = read_include, [KEY_ON_ERROR] = read_on_error, [KEY_MANIFEST] = read_manifest};

/* NULL unless it is percent-encoded UTF-8. */
static char *decode(const char *encoded, size_t length) {
    g_autofree char *spaced = g_strdelimit(g_strndup(encoded, length), "+", ' ');
    g_autofree char *text = g_uri_unescape_string(spaced, NULL);
    return text && g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&text) : NULL;
}

static bool read_value(BatchKeys *keys, int32_t key, const char *encoded, GError **error) {
    g_autofree char *value = decode(encoded, strlen(encoded));
    if (!value || !*value)
        return fail(error, ERROR_BAD_REQUEST,
                    "%s is empty or badly escaped; give a value in percent-encoded UTF-8",
                    KEYS[key]);
    return READERS[key](keys, value, error);
}

static bool read_pair(BatchKeys *keys, const char *pair, GError **error) {
    const size_t length = strcspn(pair, "=");
    g_autofree char *name = decode(pair, length);
    const char *near = name ? suggest_nearest(g_strstrip(name), KEYS, KEY_COUNT) : NULL;
    if (!near) {
        g_string_append_c(g_string_append(keys->pipeline, pair), '&');
        return true;
    }
    const int32_t key = find_word(KEYS, name);
    return key < 0
               ? fail(error, ERROR_BAD_PIPELINE, "unknown key '%s'. Did you mean '%s'?", name, near)
               : read_value(keys, key, pair + length + (pair[length] == '='), error);
}

void batch_keys_mention(GError *error) {
    if (!g_str_has_prefix(error->message, "unknown key "))
        return;
    g_autofree char *plain = error->message;
    error->message = g_strdup_printf("%s. A batch's query also takes %s, %s and %s", plain,
                                     KEYS[KEY_INCLUDE], KEYS[KEY_ON_ERROR], KEYS[KEY_MANIFEST]);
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
