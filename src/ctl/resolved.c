#include "ctl/resolved.h"

#include "base/censor.h"
#include "format/format.h"

json_t *resolved_ask(const Client *client, const char *query, const char *json, GError **error) {
    g_autofree char *target = g_strconcat("/v1/pipeline?", query, NULL);
    g_autoptr(GString) body = g_string_new(json);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) reply = client_ask_json(client, target, body, &cause);
    if (resolved_digest(reply) && json_is_object(json_object_get(reply, "pipeline")))
        return g_steal_pointer(&reply);
    if (cause && cause->code != ERROR_NOT_FOUND)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        fail(error, ERROR_NOT_FOUND, "%s does not answer /v1/pipeline; upgrade prismd there",
             client->address);
    return NULL;
}

json_t *resolved_ask_for_job(const Client *client, const json_t *pipeline, GError **error) {
    const char *query = json_is_string(pipeline) ? json_string_value(pipeline) : "";
    g_autofree char *json = json_is_object(pipeline) ? json_dumps(pipeline, JSON_COMPACT) : NULL;
    /* A job's query may hold what a URL cannot. */
    g_autofree char *escaped = g_uri_escape_string(query + (*query == '?'), "%&=+:,/", false);
    return resolved_ask(client, escaped, json, error);
}

const char *resolved_digest(const json_t *resolved) {
    return json_string_at(resolved, "digest");
}

bool resolved_identify_seconds(const Client *client, json_t *resolved, GString *id,
                               GError **error) {
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(resolved, "pipeline"), key, value) {
        if (!g_str_has_prefix(key, "with.") || !json_is_string(value))
            continue;
        g_autoptr(GString) target = g_string_new("/v1/info?stats=true&measure=phash");
        query_add(target, "source", json_string_value(value));
        g_autoptr(GString) figures = client_ask(client, target->str, NULL, NULL, error);
        if (!figures) {
            g_prefix_error(error, "%s: ", key);
            return false;
        }
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, figures->str, -1);
        query_add(id, key, sum);
        g_autofree char *censored = censor_urls(json_string_value(value));
        json_string_set(value, censored);
    }
    return true;
}

static const char *format_of(const json_t *pipeline, const char *inherited, const char *by_image) {
    const char *format = json_string_at(pipeline, "format");
    return !format ? inherited : strcmp(format, "auto") == 0 ? by_image : format;
}

static const char *extension_of(const char *format) {
    const Format known = format_by_name(format);
    return known == FORMAT_NONE ? format : format_extension(known);
}

void resolved_add_suffixes(const json_t *resolved, const char *format, GPtrArray *suffixes) {
    const json_t *pipeline = json_object_get(resolved, "pipeline");
    const char *shared = format_of(pipeline, format, format), *name;
    json_t *renditions = json_object_get(pipeline, "renditions"), *rendition;
    if (!renditions)
        g_ptr_array_add(suffixes, g_strconcat(".", extension_of(shared), NULL));
    json_object_foreach(renditions, name, rendition) {
        const char *extension = extension_of(format_of(rendition, shared, format));
        g_ptr_array_add(suffixes, g_strconcat(".", name, ".", extension, NULL));
    }
}
