#include "imgproxy/dialect.h"

#include "pipeline/builder.h"

#include <string.h>

static void clear_rewrite(void *element) {
    Rewrite *rewrite = element;
    g_regex_unref(rewrite->pattern);
    g_free(rewrite->replacement);
}

static char *substitute(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* A pattern matches how a source starts. Each * in it stands for anything but a slash, and is ${1}
 * and so on in the replacement. */
static bool add_rewrite(GArray *rewrites, const char *rule, GError **error) {
    g_auto(GStrv) sides = g_strsplit(rule, "=", 2);
    Rewrite rewrite = {0};
    if (sides[1] && *g_strstrip(sides[0]) && g_utf8_validate(rule, -1, NULL)) {
        g_autofree char *literal = g_regex_escape_string(sides[0], -1);
        g_autofree char *pattern = substitute(literal, "\\\\\\*", "([^/]*)");
        g_autofree char *anchored = g_strconcat("^", pattern, NULL);
        rewrite.pattern = g_regex_new(anchored, G_REGEX_RAW, 0, NULL);
    }
    if (!rewrite.pattern)
        return fail(error, ERROR_BAD_SETTING,
                    "imgproxy-replace takes rules such as mys3://=s3://bucket/, parted by ;, but "
                    "rule %u is not one",
                    rewrites->len + 1);
    g_autofree char *plain = substitute(g_strstrip(sides[1]), "\\\\", "\\\\\\\\");
    rewrite.replacement = substitute(plain, "\\$(?|\\{(\\d\\d?)\\}|(\\d))", "\\\\g<\\1>");
    g_array_append_val(rewrites, rewrite);
    return true;
}

static bool load_rewrites(Dialect *dialect, const char *list, GError **error) {
    g_auto(GStrv) rules = g_strsplit(list ? list : "", ";", -1);
    for (char **rule = rules; *rule; rule++) {
        if (*g_strstrip(*rule) && !add_rewrite(dialect->rewrites, *rule, error))
            return false;
    }
    return true;
}

/* `takes` says which formats `is_taken` lets pass. */
static bool read_formats(FormatList *formats, const char *name, const char *list,
                         bool (*is_taken)(Format format), const char *takes, GError **error) {
    g_auto(GStrv) words = g_strsplit_set(list ? list : "", ", \t", -1);
    bool is_listed[FORMAT_COUNT] = {0};
    for (char **word = words; *word; word++) {
        Format format = FORMAT_NONE;
        if (!**word)
            continue;
        if (!argument_read_format(*word, &format) || !is_taken(format))
            return fail(error, ERROR_BAD_SETTING, "%s takes %s, not \"%.80s\"", name, takes, *word);
        if (!format_can_write(format))
            return fail(error, ERROR_BAD_SETTING,
                        "%s names %s, but this build lacks its library; leave it out", name, *word);
        if (!is_listed[format])
            formats->items[formats->count++] = format;
        is_listed[format] = true;
    }
    return true;
}

static bool is_negotiated(Format format) {
    return format == FORMAT_WEBP || format == FORMAT_AVIF;
}

static bool load_formats(bool *chosen, const char *name, const char *list, GError **error) {
    FormatList formats = {0};
    if (!read_formats(&formats, name, list, is_negotiated, "webp, avif or both", error))
        return false;
    for (int32_t index = 0; index < formats.count; index++)
        chosen[formats.items[index]] = true;
    return true;
}

static bool is_written(Format format) {
    return FORMATS[format].is_written;
}

static bool load_preferred(FormatList *formats, const char *list, GError **error) {
    return read_formats(formats, "imgproxy-preferred-formats", list, is_written,
                        "jpeg, png, gif, webp, avif, jxl and tiff", error) &&
           (formats->count > 0 ||
            fail(error, ERROR_BAD_SETTING, "imgproxy-preferred-formats is empty; name a format"));
}

/* The other plain keys are for a URL's options to set. */
static bool load_output(Dialect *dialect, const char *keys, GError **error) {
    static const char ALLOWED[] = "^((optimize|progressive|effort|\\w+\\.\\w+)=\\w+(&|$))*$";
    static const char DEFAULTS[] = "{\"optimize\": true}";
    g_autoptr(GError) cause = NULL;
    if (keys && !g_regex_match_simple(ALLOWED, keys, G_REGEX_RAW, 0))
        return fail(
            error, ERROR_BAD_SETTING,
            "imgproxy-output takes optimize, progressive, effort and keys for one format, as in "
            "progressive=true&avif.quality=55, not \"%.80s\"",
            keys);
    dialect->output = pipeline_parse(keys, DEFAULTS, strlen(DEFAULTS), NULL, &cause);
    return dialect->output || fail(error, ERROR_BAD_SETTING, "imgproxy-output: %s", cause->message);
}

/* A site filter that did not load is reported by itself, and to the requests that need it. */
static bool check_native(const Site *site, const char *name, GError **error) {
    g_autoptr(GError) cause = NULL;
    const Pipeline *preset = site_find_preset(site, name, &cause);
    return preset ? pipeline_check_sequel(preset, error)
                  : cause->code == ERROR_BROKEN_FILTER || fail_with(error, cause);
}

/* `site` is NULL until it is loaded. */
static bool try_presets(const Grammar *grammar, const Settings *settings, const Site *site,
                        GError **error) {
    for (guint index = 0; index < settings->imgproxy.presets->len; index++) {
        const Definition *preset = &g_array_index(settings->imgproxy.presets, Definition, index);
        g_auto(UrlOptions) options = options_default();
        g_autoptr(GError) cause = NULL;
        if (!options_apply_preset(&options, grammar, preset->name, &cause) ||
            (site && options.native_preset && !check_native(site, options.native_preset, &cause)))
            return fail(error, ERROR_BAD_SETTING, "%s, line %d: %s", settings->config, preset->line,
                        cause->message);
    }
    return true;
}

/* Each is tried once all are known, since one may name a later one. */
static bool load_presets(Grammar *grammar, const Settings *settings, GError **error) {
    const GArray *section = settings->imgproxy.presets;
    const Definition *presets = (const Definition *)section->data;
    for (guint index = 0; index < section->len; index++)
        g_hash_table_insert(grammar->presets, g_strdup(presets[index].name),
                            g_strsplit(presets[index].text, "/", -1));
    return try_presets(grammar, settings, NULL, error);
}

bool dialect_check_site(const Settings *settings, const Dialect *dialect, const Site *site,
                        GError **error) {
    return try_presets(&dialect->grammar, settings, site, error);
}

static bool check_separator(const char *text, GError **error) {
    return !text[strspn(text, ":,;=!$&'()*+~|")] ||
           fail(error, ERROR_BAD_SETTING,
                "imgproxy-separator takes punctuation that no argument holds, such as : or ~, not "
                "\"%.80s\"",
                text);
}

static char *make_digest(const Settings *settings) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%s\n%s\n%d", settings->imgproxy.preferred_formats,
                    settings->imgproxy.output ? settings->imgproxy.output : "",
                    settings->imgproxy.separator, settings->imgproxy.only_presets);
    for (guint index = 0; index < settings->imgproxy.presets->len; index++) {
        const Definition *preset = &g_array_index(settings->imgproxy.presets, Definition, index);
        g_string_append_printf(text, "\n%s=%s", preset->name, preset->text);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

Dialect *dialect_load(const Settings *settings, GError **error) {
    g_autoptr(Dialect) dialect = g_new(Dialect, 1);
    *dialect = (Dialect){
        .grammar = {g_strdup(settings->imgproxy.separator),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)g_strfreev),
                    settings->imgproxy.allow_limits},
        .only_presets = settings->imgproxy.only_presets,
        .has_file_names = settings->imgproxy.file_names,
        .takes_hints = settings->imgproxy.client_hints,
        .rewrites = g_array_new(false, false, sizeof(Rewrite)),
        .base_url = g_strdup(settings->imgproxy.base_url ? settings->imgproxy.base_url : ""),
        .max_age_seconds = (int64_t)settings->imgproxy.max_age_seconds,
        .digest = make_digest(settings)};
    g_array_set_clear_func(dialect->rewrites, clear_rewrite);
    if (!load_formats(dialect->enforces, "imgproxy-enforce-formats",
                      settings->imgproxy.enforce_formats, error))
        return NULL;
    memcpy(dialect->offers, dialect->enforces, sizeof dialect->offers);
    const bool loaded =
        load_formats(dialect->offers, "imgproxy-auto-formats", settings->imgproxy.auto_formats,
                     error) &&
        (dialect->prefix =
             settings_read_prefix("imgproxy-prefix", settings->imgproxy.prefix, error)) &&
        load_rewrites(dialect, settings->imgproxy.replace, error) &&
        load_output(dialect, settings->imgproxy.output, error) &&
        check_separator(dialect->grammar.separator, error) &&
        load_preferred(&dialect->preferred, settings->imgproxy.preferred_formats, error) &&
        fallback_image_load(&dialect->fallback, settings, error) &&
        (!settings->imgproxy.allow_options ||
         grammar_allow_only(&dialect->grammar, settings->imgproxy.allow_options, error)) &&
        load_presets(&dialect->grammar, settings, error);
    return loaded ? g_steal_pointer(&dialect) : NULL;
}

void dialect_free(Dialect *dialect) {
    if (!dialect)
        return;
    g_free(dialect->prefix);
    g_free(dialect->grammar.separator);
    g_hash_table_unref(dialect->grammar.presets);
    g_array_unref(dialect->rewrites);
    g_free(dialect->base_url);
    pipeline_free(dialect->output);
    g_bytes_unref(dialect->fallback.file);
    g_free(dialect->digest);
    g_free(dialect);
}

const char *dialect_strip_prefix(const Dialect *dialect, const char *target) {
    const size_t length = strlen(dialect->prefix);
    return strncmp(target, dialect->prefix, length) == 0 && target[length] == '/' ? target + length
                                                                                  : NULL;
}

char *dialect_resolve(const Dialect *dialect, const char *source) {
    g_autofree char *url = g_strdup(source);
    for (guint index = 0; index < dialect->rewrites->len; index++) {
        const Rewrite *rewrite = &g_array_index(dialect->rewrites, Rewrite, index);
        char *rewritten =
            g_regex_replace(rewrite->pattern, url, -1, 0, rewrite->replacement, 0, NULL);
        if (rewritten) {
            g_free(url);
            url = rewritten;
        }
    }
    return g_strconcat(g_str_has_prefix(url, dialect->base_url) ? "" : dialect->base_url, url,
                       NULL);
}

const char *dialect_varies_by(const Dialect *dialect) {
#define HINTS "Sec-CH-DPR, DPR, Sec-CH-Width, Width"
    if (dialect->offers[FORMAT_WEBP] || dialect->offers[FORMAT_AVIF])
        return dialect->takes_hints ? "Accept, " HINTS : "Accept";
    return dialect->takes_hints ? HINTS : NULL;
}
