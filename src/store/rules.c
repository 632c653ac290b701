#include "store/rules.h"

#include "store/internal.h"

#include <unistd.h>

static bool fill(StoreRules *rules, const char *allowed, const char *root, const Settings *settings,
                 GError **error) {
    if (!(rules->allowed = allow_list_parse(allowed, error))) {
        g_prefix_error(error, "allow-%s: ", rules->role);
        return false;
    }
    if (root && (rules->root = local_open_root(root, error)) < 0) {
        g_prefix_error(error, "%s-root: ", rules->role);
        return false;
    }
    return !allow_list_has_scheme(rules->allowed, SCHEME_S3) ||
           (rules->s3 = s3_account_load(settings, error));
}

static StoreRules *rules_new(const Settings *settings, const char *role, double timeout_seconds) {
    StoreRules *rules = g_atomic_rc_box_new(StoreRules);
    *rules = (StoreRules){.role = role,
                          .root = -1,
                          .user_agent = g_strdup(settings->user_agent),
                          .max_bytes = settings->max_source,
                          .max_redirects = settings->max_redirects,
                          .timeout_seconds = timeout_seconds};
    return rules;
}

static bool check_user_agent(const char *text, GError **error) {
    while (text && g_ascii_isprint(*text))
        text++;
    return !text || !*text ||
           fail(error, ERROR_BAD_SETTING,
                "user-agent goes into a header, so write it as one line of ASCII");
}

StoreRules *store_rules_load(const Settings *settings, GError **error) {
    if (!check_user_agent(settings->user_agent, error))
        return NULL;
    g_autoptr(StoreRules) rules = rules_new(settings, "source", settings->source_timeout_seconds);
    rules->destinations = rules_new(settings, "destination", settings->destination_timeout_seconds);
    if (settings->source_ca_file &&
        !(rules->ca_file = ca_bundle_merge(settings->source_ca_file, error))) {
        g_prefix_error(error, "source-ca-file: ");
        return NULL;
    }
    rules->destinations->ca_file = rules->ca_file;
    return fill(rules, settings->allow_source, settings->source_root, settings, error) &&
                   fill(rules->destinations, settings->allow_destination,
                        settings->destination_root, settings, error)
               ? g_steal_pointer(&rules)
               : NULL;
}

StoreRules *store_rules_ref(StoreRules *rules) {
    return g_atomic_rc_box_acquire(rules);
}

static void rules_clear(void *closure) {
    StoreRules *rules = closure;
    if (rules->root >= 0)
        close(rules->root);
    g_clear_pointer(&rules->allowed, g_ptr_array_unref);
    store_rules_unref(rules->destinations);
    g_free(rules->user_agent);
    s3_account_free(rules->s3);
}

void store_rules_unref(StoreRules *rules) {
    if (rules)
        g_atomic_rc_box_release_full(rules, rules_clear);
}

bool store_rules_check(const StoreRules *rules, const Location *location, GError **error) {
    const bool is_file = location->scheme == SCHEME_LOCAL;
    if (!is_file && !store_has_network())
        return fail(error, ERROR_NOT_IMPLEMENTED,
                    "this prismd was built without libcurl, so it has only local:// %ss",
                    rules->role);
    if (is_file && rules->root < 0)
        return fail(error, ERROR_SOURCE_NOT_ALLOWED, "local:// %ss are off; set %s-root",
                    rules->role, rules->role);
    return (is_file && !allow_list_has_scheme(rules->allowed, SCHEME_LOCAL)) ||
           allow_list_covers(rules->allowed, location) ||
           fail(error, ERROR_SOURCE_NOT_ALLOWED, "%.300s is under no prefix in allow-%s",
                location->shown, rules->role);
}
