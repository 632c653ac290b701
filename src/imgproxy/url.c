#include "imgproxy/url.h"

#include "base/base64url.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PLAIN "/plain/"

/* Proxies and mail programs encode colons and merge slashes. The signature is of the path as it was
 * before that. */
static GString *repair(const char *path, size_t length) {
    const char *plain = g_strstr_len(path, (gssize)length, PLAIN);
    GString *repaired = g_string_new_len(path, plain ? plain - path : (gssize)length);
    g_string_replace(repaired, "%3A", ":", 0);
    if (!plain)
        return repaired;
    const gssize source_at = (gssize)(repaired->len + strlen(PLAIN));
    g_string_append_len(repaired, plain, path + length - plain);
    const char *source = repaired->str + source_at;
    const size_t scheme = strspn(source, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");
    if (g_str_has_prefix(source + scheme, ":/") && !strchr("/", source[scheme + 2]))
        g_string_insert(repaired, source_at + (gssize)scheme + 1,
                        g_str_has_prefix(source, "local:") ? "//" : "/");
    return repaired;
}

static void apply_hints(Processing *processing, Hints hints) {
    enum { MOST_DPR = 8 };
    double dpr = 0;
    if (hints.dpr && argument_read_real(hints.dpr, 0.01, MOST_DPR, &dpr))
        processing->dpr = dpr;
    if (hints.width && argument_read_integer(hints.width, 1, INT32_MAX, &processing->width))
        processing->width = llround((double)processing->width / processing->dpr);
}

static Format first_accepted(const bool *formats, const char *accept, bool is_animated) {
    if (accept && !is_animated && formats[FORMAT_AVIF] && strstr(accept, "image/avif"))
        return FORMAT_AVIF;
    return accept && formats[FORMAT_WEBP] && strstr(accept, "image/webp") ? FORMAT_WEBP
                                                                          : FORMAT_NONE;
}

static bool read_presets(const Grammar *grammar, const char *segment, UrlOptions *options,
                         GError **error) {
    g_auto(GStrv) names = g_strsplit(segment, grammar->separator, -1);
    char **name = names;
    while (*name && options_apply_preset(options, grammar, *name, error))
        name++;
    return !*name;
}

static bool is_old_form(const char *segment) {
    return g_strv_contains((const char *const[]){"fit", "fill", "fill-down", "force", "auto", NULL},
                           segment);
}

/* Returns the segments that are left for the source, or NULL. There is at least one to start with.
 */
static char **read_options(const Dialect *dialect, char **segments, UrlOptions *options,
                           GError **error) {
    const Grammar *grammar = &dialect->grammar;
    if (g_hash_table_contains(grammar->presets, "default") &&
        !options_apply_preset(options, grammar, "default", error))
        return NULL;
    if (dialect->only_presets)
        return read_presets(grammar, *segments, options, error) ? segments + 1 : NULL;
    if (is_old_form(*segments)) {
        fail(error, ERROR_BAD_PIPELINE, "this is imgproxy's old form; write rs:%s:WIDTH:HEIGHT",
             *segments);
        return NULL;
    }
    for (; *segments && strstr(*segments, grammar->separator); segments++) {
        if (!options_apply(options, grammar, *segments, error))
            return NULL;
    }
    return segments;
}

/* Cuts what follows `mark` off the text, and takes it as the format. */
static bool read_extension(char *text, char mark, UrlOptions *options, GError **error) {
    char *found = strchr(text, mark);
    if (!found)
        return true;
    *found++ = '\0';
    return !*found || argument_read_format(found, &options->format) ||
           fail(error, ERROR_BAD_PIPELINE, "\"%.40s\" follows %c, but is no format; %s", found,
                mark,
                mark == '@' ? "write a source's own @ as %40"
                            : "write the source in base64url, or put plain/ before it");
}

static bool read_source(const Dialect *dialect, char **segments, ParsedUrl *url, GError **error) {
    const guint count = g_strv_length(segments);
    const bool is_plain = count > 1 && g_str_equal(segments[0], "plain");
    if (!is_plain && count > 1 && dialect->has_file_names)
        *segments[count - 1] = '\0';
    g_autofree char *text = is_plain ? g_strjoinv("/", segments + 1) : g_strjoinv("", segments);
    if (!read_extension(text, is_plain ? '@' : '.', &url->options, error))
        return false;
    g_autofree char *source =
        is_plain ? g_uri_unescape_string(text, NULL) : base64url_decode_text(text);
    if (!source)
        return fail(error, ERROR_BAD_PIPELINE,
                    is_plain ? "the source has a bad percent escape; write %% as %%25"
                             : "the source is not base64url; encode it, or put plain/ before it");
    if (!*source)
        return fail(error, ERROR_BAD_PIPELINE,
                    "the source is missing; end the path with plain/URL");
    url->source = dialect_resolve(dialect, source);
    url->hides_source = !g_str_equal(url->source, source);
    return true;
}

/* `path` is what follows the signature, from its slash on. */
static bool check_signature(const Signer *signer, const char *signature, const char *path,
                            GError **error) {
    if (strchr(signature, ':'))
        return fail(error, ERROR_FORBIDDEN_URL,
                    "the path starts with an option; put the signature before it, or any word, "
                    "such as insecure, if the server has no key");
    return !signer_has_keys(signer) || signer_trusts(signer, signature) ||
           signer_verifies(signer, signature, path) ||
           fail(error, ERROR_FORBIDDEN_URL,
                "the signature does not match; sign the path that follows it with this server's "
                "key and salt");
}

static bool read_path(const Dialect *dialect, const Signer *signer, const char *path,
                      ParsedUrl *url, GError **error) {
    g_autoptr(GString) repaired = repair(path + 1, strcspn(path + 1, "?"));
    const char *signed_part = strchr(repaired->str, '/');
    if (!signed_part || signed_part == repaired->str || !signed_part[1])
        return fail(error, ERROR_NOT_FOUND,
                    "the path is too short; write %s/SIGNATURE/OPTIONS/plain/SOURCE",
                    dialect->prefix);
    g_autofree char *signature = g_strndup(repaired->str, (size_t)(signed_part - repaired->str));
    if (!check_signature(signer, signature, signed_part, error))
        return false;
    /* So far, only the hints have set options. */
    const Processing *hinted = &url->options.processing;
    url->key = g_strdup_printf("%s %d %d %d %d %.17g %" PRId64 " %s", dialect->digest,
                               url->offered[0], url->offered[1], url->enforced[0], url->enforced[1],
                               hinted->dpr, hinted->width, signed_part);
    g_auto(GStrv) segments = g_strsplit(signed_part + 1, "/", -1);
    char **rest = read_options(dialect, segments, &url->options, error);
    return rest && read_source(dialect, rest, url, error);
}

ParsedUrl *imgproxy_url_parse(const Dialect *dialect, const Signer *signer, const char *path,
                              Hints hints, int64_t now, GError **error) {
    g_autoptr(ParsedUrl) url = g_new(ParsedUrl, 1);
    *url = (ParsedUrl){.options = options_default(),
                       .preferred = dialect->preferred,
                       .output = pipeline_ref(dialect->output)};
    for (int is_animated = 0; is_animated < 2; is_animated++) {
        url->offered[is_animated] = first_accepted(dialect->offers, hints.accept, is_animated);
        url->enforced[is_animated] = first_accepted(dialect->enforces, hints.accept, is_animated);
    }
    if (dialect->takes_hints)
        apply_hints(&url->options.processing, hints);
    if (!read_path(dialect, signer, path, url, error))
        return NULL;
    const int64_t expires = url->options.expires;
    if (expires <= 0 || expires >= now)
        return g_steal_pointer(&url);
    fail(error, ERROR_NOT_FOUND, "the URL expired %" PRId64 " s ago; get a new one", now - expires);
    return NULL;
}

void imgproxy_url_free(ParsedUrl *url) {
    if (!url)
        return;
    g_free(url->source);
    options_clear(&url->options);
    pipeline_free(url->output);
    g_free(url->key);
    g_free(url);
}

char *imgproxy_url_show_options(const Dialect *dialect, const char *path) {
    g_autoptr(GString) repaired = repair(path + 1, strcspn(path + 1, "?"));
    g_auto(GStrv) segments = g_strsplit(repaired->str, "/", -1);
    GString *shown = g_string_new(NULL);
    for (guint index = 1; *segments && segments[index]; index++) {
        if (dialect->only_presets ? index > 1
                                  : !strstr(segments[index], dialect->grammar.separator))
            break;
        g_string_append_printf(shown, "/%s", segments[index]);
    }
    return g_string_free(shown, false);
}
