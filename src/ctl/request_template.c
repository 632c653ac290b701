#include "ctl/request_template.h"

#include "base/file.h"
#include "ctl/input.h"
#include "ctl/resolved.h"
#include "ctl/selection.h"
#include "ctl/shard.h"

#include <string.h>

/* The daemon takes about 120 KiB of URL and headers. */
enum { MOST_QUERY_BYTES = 96 << 10 };

/* A PNG of one RGB pixel. */
static const char PROBE_IMAGE[] =
    "\x89\x50\x4E\x47\x0D\x0A\x1A\x0A\x00\x00\x00\x0D\x49\x48\x44\x52\x00\x00\x00\x01\x00\x00\x00"
    "\x01\x08\x02\x00\x00\x00\x90\x77\x53\xDE\x00\x00\x00\x0C\x49\x44\x41\x54\x78\x9C\x63\x60\x60"
    "\x60\x00\x00\x00\x04\x00\x01\xF6\x17\x38\x55\x00\x00\x00\x00\x49\x45\x4E\x44\xAE\x42\x60\x82";

char *template_read_pipeline(const char *given, GError **error) {
    bool is_inline = given[strspn(given, " \t\r\n")] == '{';
    const char *path = is_inline ? "--pipeline" : given;
    g_autofree char *text = is_inline ? g_strdup(given) : NULL;
    size_t length = strlen(given);
    if (!is_inline && !g_file_get_contents(path, &text, &length, error))
        return NULL;
    g_auto(GStrv) lines = text_split_lines(text, length, error);
    if (!lines) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *plain = g_strjoinv("\n", lines);
    json_error_t syntax;
    g_autoptr(json_t) document = json_loads(plain, 0, &syntax);
    if (document)
        return g_steal_pointer(&plain);
    fail(error, ERROR_BAD_PIPELINE, "%s is not JSON: line %d: %s", path, syntax.line, syntax.text);
    return NULL;
}

static void start_part(GString *form, const char *boundary, const char *name,
                       const char *filename) {
    g_string_append_printf(form, "%s--%s\r\nContent-Disposition: form-data; name=\"%s\"",
                           form->len > 0 ? "\r\n" : "", boundary, name);
    if (filename)
        g_string_append_printf(form, "; filename=\"%s\"", filename);
    g_string_append(form, "\r\n\r\n");
}

static bool add_second_files(RequestTemplate *template, const GPtrArray *files,
                             const char *boundary, GError **error) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint index = 0; index < files->len; index++) {
        g_auto(GStrv) pair = g_strsplit(files->pdata[index], "=", 2);
        g_autoptr(GString) file = input_read(pair[1], error);
        if (!file)
            return false;
        start_part(template->head, boundary, pair[0], pair[0]);
        g_string_append_len(template->head, file->str, (gssize)file->len);
        g_checksum_update(digest, (const guchar *)pair[0], (gssize)strlen(pair[0]) + 1);
        g_checksum_update(digest, (const guchar *)file->str, (gssize)file->len);
    }
    template->seconds_id = files->len > 0 ? g_strdup(g_checksum_get_string(digest)) : NULL;
    return true;
}

/* `pipeline` may be NULL. No operation can name the input's part, whose file name makes a batch
 * take it for an archive. */
static bool wrap_in_form(RequestTemplate *template, const char *pipeline, const GPtrArray *files,
                         GError **error) {
    g_autofree char *boundary = g_uuid_string_random();
    template->type = g_strconcat("multipart/form-data; boundary=", boundary, NULL);
    if (pipeline) {
        start_part(template->head, boundary, "pipeline", NULL);
        g_string_append(template->head, pipeline);
    }
    if (!add_second_files(template, files, boundary, error))
        return false;
    start_part(template->head, boundary, "the input", "input.tar");
    g_string_printf(template->tail, "\r\n--%s--\r\n", boundary);
    return true;
}

/* WebDataset's reader needs whole samples, and passes over a folder with such a name. That holds
 * also when a second pass gives the first one's manifest a number. */
static char *write_shard_keys(const CommandLine *flags) {
    GString *keys = g_string_new(NULL);
    query_add(keys, "on-error", flags->on_error ? flags->on_error : "drop-sample");
    query_add(keys, "manifest", flags->manifest ? flags->manifest : "__meta__/manifest.json");
    for (guint index = 0; index < flags->includes->len; index++) {
        if (!glob_names_shards(flags->includes->pdata[index]))
            query_add(keys, "include", flags->includes->pdata[index]);
    }
    return g_string_free(keys, false);
}

static Endpoint endpoint_at(const Client *client, const char *path, const char *query,
                            const char *type, bool asks_first) {
    return (Endpoint){.url = g_strconcat(client->url, path, query + (*query == '&'), NULL),
                      .headers = client_new_headers(client, type, asks_first)};
}

bool template_init(RequestTemplate *template, const Client *client, const CommandLine *flags,
                   const char *format, GError **error) {
    template->client = client;
    template->head = g_string_new(NULL);
    template->tail = g_string_new(NULL);
    if (flags->pipeline && !(template->json = template_read_pipeline(flags->pipeline, error)))
        return false;
    const char *pipeline = template->json;
    g_autoptr(GString) query = g_string_new(flags->keys->str);
    if (format)
        query_add(query, "format", format);
    template->query = g_strdup(query->str + (query->len > 0));
    template->shard_keys = write_shard_keys(flags);
    size_t without_pipeline = query->len;
    if (pipeline)
        query_add(query, "pipeline", pipeline);
    const bool is_too_long = pipeline && query->len > MOST_QUERY_BYTES;
    if (is_too_long)
        g_string_truncate(query, without_pipeline);
    if (!is_too_long && flags->second_files->len == 0)
        template->type = g_strdup("application/octet-stream");
    else if (!wrap_in_form(template, is_too_long ? pipeline : NULL, flags->second_files, error))
        return false;
    template->image = endpoint_at(client, "/v1/process?", query->str, template->type, false);
    g_string_append(query, template->shard_keys);
    template->shard = endpoint_at(client, "/v1/batch?", query->str, template->type, true);
    return true;
}

void template_init_for_jobs(RequestTemplate *template, const Client *client) {
    template->client = client;
    template->image = endpoint_at(client, "/v1/jobs", "", "application/json", false);
}

bool template_resolve(RequestTemplate *template, const CommandLine *flags, GError **error) {
    template->resolved = resolved_ask(template->client, template->query, template->json, error);
    if (!template->resolved)
        return false;
    g_autoptr(GString) id = g_string_new(resolved_digest(template->resolved));
    if (template->seconds_id)
        query_add(id, "with", template->seconds_id);
    if (!resolved_identify_seconds(template->client, template->resolved, id, error))
        return false;
    const char *digest = id->str;
    template->image_id = g_strjoin("&source=", digest, flags->source, NULL);
    template->shard_id = g_strconcat(digest, template->shard_keys, NULL);
    return true;
}

bool template_has_changed(const RequestTemplate *template) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) now = resolved_ask(template->client, template->query, template->json, &error);
    return now ? strcmp(resolved_digest(now), resolved_digest(template->resolved)) != 0
               : error->code == ERROR_BAD_PIPELINE;
}

static void clear_endpoint(Endpoint *endpoint) {
    g_free(endpoint->url);
    curl_slist_free_all(endpoint->headers);
    g_clear_error(&endpoint->refusal);
}

void template_clear(RequestTemplate *template) {
    clear_endpoint(&template->image);
    clear_endpoint(&template->shard);
    g_free(template->query);
    g_free(template->json);
    g_free(template->shard_keys);
    json_decref(template->resolved);
    g_free(template->image_id);
    g_free(template->shard_id);
    g_free(template->type);
    g_free(template->seconds_id);
    if (template->head) {
        g_string_free(template->head, true);
        g_string_free(template->tail, true);
    }
}

static bool fails_alike(RequestTemplate *template, Endpoint *endpoint, const char *input,
                        size_t size, const char *reason) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&template->lock);
    if (!endpoint->is_probed) {
        endpoint->is_probed = true;
        g_autoptr(GString) body =
            g_string_new_len(template->head->str, (gssize) template->head->len);
        g_string_append(g_string_append_len(body, input, (gssize)size), template->tail->str);
        const char *target = endpoint->url + strlen(template->client->url);
        g_autoptr(GString) reply =
            client_ask(template->client, target, template->type, body, &endpoint->refusal);
    }
    return endpoint->refusal && g_strcmp0(endpoint->refusal->message, reason) == 0;
}

bool template_fails_every_image(RequestTemplate *template, const char *reason) {
    return fails_alike(template, &template->image, PROBE_IMAGE, sizeof PROBE_IMAGE - 1, reason);
}

bool template_fails_every_shard(RequestTemplate *template, const char *reason) {
    static const char EMPTY_TAR[2 * TAR_BLOCK] = {0};
    return fails_alike(template, &template->shard, EMPTY_TAR, sizeof EMPTY_TAR, reason);
}
