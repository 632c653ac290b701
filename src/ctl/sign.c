/* The command sign, which asks no server. */
#include "base/query.h"
#include "ctl/commands.h"
#include "ctl/request_template.h"
#include "signing/signed_url.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* From where the daemon would take them. */
static bool load_keys(const CommandLine *flags, Signer *signer, GError **error) {
    char *arguments[] = {"prismctl", flags->config ? "--config" : NULL, (char *)flags->config,
                         NULL};
    g_auto(GStrv) environment = g_get_environ();
    const SettingsSources sources = {arguments, environment, SETTINGS_DEFAULT_FILE};
    Command command;
    g_autoptr(Settings) settings = settings_load(&sources, &command, error);
    return settings && signer_load(signer, settings, error) &&
           (signer_has_keys(signer) ||
            fail(error, ERROR_BAD_SETTING,
                 "there is no key to sign with; name the server's settings with --config, or set "
                 "PRISMD_SIGN_KEY and PRISMD_SIGN_SALT"));
}

static bool has_key(const char *target, const char *name) {
    const char *query = strchr(target, '?') + 1;
    for (QueryPair pair; query_next(&query, &pair);) {
        if (query_key_is(&pair, name))
            return true;
    }
    return false;
}

static bool start_target(GString *target, const CommandLine *flags, const char *operand,
                         GError **error) {
    if (g_str_has_prefix(operand, "/v1/process?") || g_str_has_prefix(operand, "/v1/info?")) {
        /* What is left unescaped here, no browser escapes later. */
        g_string_append_uri_escaped(target, operand, "%&+,/:=?@", false);
        return true;
    }
    if (!g_uri_peek_scheme(operand))
        return fail(error, ERROR_BAD_SETTING,
                    "sign takes a source as the server knows it, such as local:///cat.jpg, or a "
                    "path that starts with /v1/process? or /v1/info?");
    g_string_append(target, flags->measure || flags->stats ? "/v1/info?" : "/v1/process?");
    g_string_append(target, "source=");
    g_string_append_uri_escaped(target, operand, ":/", false);
    return true;
}

static bool add_flags(GString *target, const CommandLine *flags, GError **error) {
    if (flags->second_files->len > 0)
        return fail(error, ERROR_BAD_SETTING,
                    "a URL cannot hold a file; give --with a URL, as in logo=local:///logo.png");
    if (g_str_has_prefix(target->str, "/v1/info") && (flags->keys->len > 0 || flags->pipeline))
        return fail(error, ERROR_BAD_SETTING,
                    "a URL either describes an image or processes it; sign one for each");
    g_string_append(target, flags->keys->str);
    if (flags->pipeline) {
        g_autofree char *json = template_read_pipeline(flags->pipeline, error);
        if (!json)
            return false;
        query_add(target, "pipeline", json);
    }
    if (flags->measure)
        query_add(target, "measure", flags->measure);
    if (flags->stats)
        query_add(target, "stats", "true");
    if (flags->valid_seconds)
        g_string_append_printf(target, "&expires=%" PRId64,
                               g_get_real_time() / G_USEC_PER_SEC + flags->valid_seconds);
    return has_key(target->str, "source") ||
           fail(error, ERROR_BAD_SETTING, "the path names no image; add source=URL to its query");
}

bool command_sign(const Client *client, const CommandLine *flags, char **operands, GError **error) {
    g_autoptr(GString) target = g_string_new(NULL);
    g_auto(Signer) signer = {0};
    if (!start_target(target, flags, g_strstrip(operands[0]), error) ||
        !add_flags(target, flags, error) || !load_keys(flags, &signer, error))
        return false;
    g_autofree char *url = signed_url_new(&signer, target->str);
    SignedUrl opened;
    g_autoptr(GError) refusal = NULL;
    if (!signed_url_open(&signer, url, g_get_real_time() / G_USEC_PER_SEC, &opened, &refusal))
        return fail(error, ERROR_BAD_SETTING, "the server would refuse it: %s", refusal->message);
    g_free(opened.query);
    printf("%s%s\n", client->socket_path ? "" : client->url, url);
    return true;
}
