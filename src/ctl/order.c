#include "ctl/order.h"

#include "base/file.h"
#include "ctl/shard.h"

#include <string.h>

/* The daemon takes about 120 KiB of URL and headers. */
enum { MOST_QUERY_BYTES = 96 << 10 };

/* A PNG of one RGB pixel. */
static const char TRIAL_IMAGE[] =
    "\x89\x50\x4E\x47\x0D\x0A\x1A\x0A\x00\x00\x00\x0D\x49\x48\x44\x52\x00\x00\x00\x01\x00\x00\x00"
    "\x01\x08\x02\x00\x00\x00\x90\x77\x53\xDE\x00\x00\x00\x0C\x49\x44\x41\x54\x78\x9C\x63\x60\x60"
    "\x60\x00\x00\x00\x04\x00\x01\xF6\x17\x38\x55\x00\x00\x00\x00\x49\x45\x4E\x44\xAE\x42\x60\x82";

char *order_read_pipeline(const char *given, GError **error) {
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
    json_error_t flaw;
    g_autoptr(json_t) document = json_loads(plain, 0, &flaw);
    if (document)
        return g_steal_pointer(&plain);
    fail(error, ERROR_BAD_PIPELINE, "%s is not JSON: line %d: %s", path, flaw.line, flaw.text);
    return NULL;
}

static void wrap_in_form(Order *order, const char *pipeline) {
    g_autofree char *boundary = g_uuid_string_random();
    order->type = g_strconcat("multipart/form-data; boundary=", boundary, NULL);
    order->head = g_strdup_printf(
        "--%s\r\nContent-Disposition: form-data; name=\"pipeline\"\r\n\r\n%s\r\n"
        "--%s\r\nContent-Disposition: form-data; name=\"image\"; filename=\"image\"\r\n\r\n",
        boundary, pipeline, boundary);
    order->tail = g_strdup_printf("\r\n--%s--\r\n", boundary);
}

bool order_init(Order *order, const Server *server, const Options *options, const char *format,
                GError **error) {
    order->server = server;
    g_autofree char *pipeline = NULL;
    if (options->pipeline && !(pipeline = order_read_pipeline(options->pipeline, error)))
        return false;
    g_autoptr(GString) query = g_string_new(options->keys->str);
    if (format)
        query_append(query, "format", format);
    size_t without_pipeline = query->len;
    if (pipeline)
        query_append(query, "pipeline", pipeline);
    if (pipeline && query->len > MOST_QUERY_BYTES) {
        g_string_truncate(query, without_pipeline);
        wrap_in_form(order, pipeline);
    } else {
        order->type = g_strdup("application/octet-stream");
        order->head = g_strdup("");
        order->tail = g_strdup("");
    }
    order->image_trial.target = g_strconcat("/v1/process?", query->str + (query->len > 0), NULL);
    order->image = (Route){g_strconcat(server->url, order->image_trial.target, NULL),
                           server_new_headers(server, order->type, false)};
    g_string_append(query, options->shard_keys->str);
    order->shard_trial.target = g_strconcat("/v1/batch?", query->str + (query->len > 0), NULL);
    order->shard = (Route){g_strconcat(server->url, order->shard_trial.target, NULL),
                           server_new_headers(server, "application/octet-stream", true)};
    return true;
}

void order_init_for_jobs(Order *order, const Server *server) {
    order->server = server;
    order->head = g_strdup("");
    order->tail = g_strdup("");
    order->image = (Route){g_strconcat(server->url, "/v1/jobs", NULL),
                           server_new_headers(server, "application/json", false)};
}

static void clear_trial(Trial *trial) {
    g_free(trial->target);
    g_clear_error(&trial->refusal);
}

void order_clear(Order *order) {
    g_free(order->image.url);
    g_free(order->shard.url);
    curl_slist_free_all(order->image.headers);
    curl_slist_free_all(order->shard.headers);
    g_free(order->type);
    g_free(order->head);
    g_free(order->tail);
    clear_trial(&order->image_trial);
    clear_trial(&order->shard_trial);
}

static bool fails_alike(Order *order, Trial *trial, const GString *body, const char *reason) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    if (!trial->is_made) {
        trial->is_made = true;
        GString *reply =
            server_ask(order->server, trial->target, order->type, body, &trial->refusal);
        if (reply)
            g_string_free(reply, true);
    }
    return trial->refusal && g_strcmp0(trial->refusal->message, reason) == 0;
}

bool order_fails_every_image(Order *order, const char *reason) {
    g_autoptr(GString) body = g_string_new(order->head);
    g_string_append_len(body, TRIAL_IMAGE, sizeof TRIAL_IMAGE - 1);
    g_string_append(body, order->tail);
    return fails_alike(order, &order->image_trial, body, reason);
}

bool order_fails_every_shard(Order *order, const char *reason) {
    static const char EMPTY_TAR[2 * TAR_BLOCK] = {0};
    g_autoptr(GString) body = g_string_new_len(EMPTY_TAR, sizeof EMPTY_TAR);
    return fails_alike(order, &order->shard_trial, body, reason);
}
