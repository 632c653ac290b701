#include "config/config.h"

#include "access/hosts.h"
#include "access/origins.h"
#include "config/site_load.h"

#include <config.h> /* Autoconf's */

static bool load_access(Config *config, const Settings *settings, GError **error) {
    if (settings->token_file && !(config->tokens = tokens_load(settings->token_file, error)))
        return false;
    if (settings->allow_origin && !(config->origins = origins_parse(settings->allow_origin, error)))
        return false;
    if (!signer_load(&config->signer, settings, error))
        return false;
    if (!(config->hosts = hosts_parse(settings->allow_host, settings->listen, error)))
        return false;
    return (!settings->tls_cert && !settings->tls_key) ||
           (config->certificate = certificate_load(settings->tls_cert, settings->tls_key, error));
}

static bool load_imaginary(Config *config, const Settings *settings, GError **error) {
    enum { LEAST_KEY_LENGTH = 32 }; /* as in imaginary */
    const char *key = settings->imaginary_sign_key;
    if (key && strlen(key) < LEAST_KEY_LENGTH)
        return fail(
            error, ERROR_BAD_SETTING,
            "imaginary-sign-key needs at least %d characters, as from \"openssl rand -hex 32\"",
            LEAST_KEY_LENGTH);
    config->imaginary_sign_key = key ? g_bytes_new(key, strlen(key)) : NULL;
    config->imaginary_prefix =
        settings_read_prefix("imaginary-prefix", settings->imaginary_prefix, error);
    return config->imaginary_prefix != NULL;
}

/* The sockets stay as they are, and a mistake must not open them to all. */
static bool check_change(const Config *config, const Config *previous, GError **error) {
    if (!config->certificate != !previous->certificate)
        return fail(error, ERROR_BAD_SETTING, "turning HTTPS %s needs a restart",
                    config->certificate ? "on" : "off");
    if (!signer_has_keys(&config->signer) && signer_has_keys(&previous->signer))
        return fail(error, ERROR_BAD_SETTING,
                    "sign-key is gone, and turning signatures off needs a restart");
    if (!config->imaginary_sign_key && previous->imaginary_sign_key)
        return fail(error, ERROR_BAD_SETTING,
                    "imaginary-sign-key is gone, and turning signatures off needs a restart");
    return config->tokens || !previous->tokens ||
           fail(error, ERROR_BAD_SETTING,
                "token-file is gone, and turning tokens off needs a restart");
}

bool config_load_site(Config *config, const Settings *settings, Engine *engine,
                      const Config *previous, GError **error) {
    g_autoptr(GChecksum) contents = g_checksum_new(G_CHECKSUM_SHA256);
    config->site = site_load(settings, engine, previous ? previous->site : NULL, contents, error);
    config->digest = g_strconcat(PACKAGE_VERSION " ", g_checksum_get_string(contents), NULL);
    return config->site && dialect_check_site(settings, config->dialect, config->site, error);
}

Config *config_load(const Settings *settings, Engine *engine, const Config *previous,
                    GError **error) {
    g_autoptr(Config) config = g_atomic_rc_box_new0(Config);
    config->max_age_seconds = (int64_t)settings->cache_max_age_seconds;
    config->access_log = (AccessLogChoice)settings->access_log;
    const bool loaded = load_access(config, settings, error) &&
                        (config->dialect = dialect_load(settings, error)) &&
                        load_imaginary(config, settings, error) &&
                        (!previous || check_change(config, previous, error)) &&
                        (config->rules = store_rules_load(settings, error)) &&
                        (!engine || config_load_site(config, settings, engine, previous, error));
    return loaded ? g_steal_pointer(&config) : NULL;
}

static void config_clear(void *closure) {
    Config *config = closure;
    g_clear_pointer(&config->tokens, g_array_unref);
    certificate_unref(config->certificate);
    g_strfreev(config->origins);
    g_strfreev(config->hosts);
    signer_clear(&config->signer);
    dialect_free(config->dialect);
    g_free(config->imaginary_prefix);
    g_bytes_unref(config->imaginary_sign_key);
    store_rules_unref(config->rules);
    site_unref(config->site);
    g_free(config->digest);
}

void config_unref(Config *config) {
    if (config)
        g_atomic_rc_box_release_full(config, config_clear);
}

void current_config_set(CurrentConfig *current, Config *config) {
    pthread_mutex_lock(&current->lock);
    Config *last = atomic_exchange(&current->config, config);
    pthread_mutex_unlock(&current->lock);
    config_unref(last);
}

void current_config_follow(CurrentConfig *current, Config **held) {
    if (*held == current->config)
        return;
    config_unref(*held);
    pthread_mutex_lock(&current->lock);
    *held = current->config;
    g_atomic_rc_box_acquire(*held);
    pthread_mutex_unlock(&current->lock);
}
