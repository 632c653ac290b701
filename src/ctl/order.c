#include "ctl/order.h"

#include "base/file.h"

#include <string.h>

/* The daemon takes about 120 KiB of URL and headers. */
enum { MOST_QUERY_BYTES = 96 << 10 };

/* A PNG of one RGB pixel. */
static const char TRIAL_IMAGE[] =
    "\x89\x50\x4E\x47\x0D\x0A\x1A\x0A\x00\x00\x00\x0D\x49\x48\x44\x52\x00\x00\x00\x01\x00\x00\x00"
    "\x01\x08\x02\x00\x00\x00\x90\x77\x53\xDE\x00\x00\x00\x0C\x49\x44\x41\x54\x78\x9C\x63\x60\x60"
    "\x60\x00\x00\x00\x04\x00\x01\xF6\x17\x38\x55\x00\x00\x00\x00\x49\x45\x4E\x44\xAE\x42\x60\x82";

static char *read_pipeline(const char *given, GError **error) {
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
    if (options->pipeline && !(pipeline = read_pipeline(options->pipeline, error)))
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
    order->target = g_strconcat("/v1/process?", query->str + (query->len > 0), NULL);
    order->image = (Route){g_strconcat(server->url, order->target, NULL),
                           server_new_headers(server, order->type, false)};
    g_string_append(query, options->shard_keys->str);
    order->shard =
        (Route){g_strconcat(server->url, "/v1/batch?", query->str + (query->len > 0), NULL),
                server_new_headers(server, "application/octet-stream", true)};
    return true;
}

void order_clear(Order *order) {
    g_free(order->image.url);
    g_free(order->shard.url);
    curl_slist_free_all(order->image.headers);
    curl_slist_free_all(order->shard.headers);
    g_free(order->target);
    g_free(order->type);
    g_free(order->head);
    g_free(order->tail);
    g_clear_error(&order->trial_error);
}

/* If an unrelated image is refused in the same words, the image was not the cause. */
bool order_is_at_fault(Order *order, const GError *refusal) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&order->lock);
    if (!order->has_tried) {
        order->has_tried = true;
        g_autoptr(GString) body = g_string_new(order->head);
        g_string_append_len(body, TRIAL_IMAGE, sizeof TRIAL_IMAGE - 1);
        g_string_append(body, order->tail);
        GString *reply =
            server_ask(order->server, order->target, order->type, body, &order->trial_error);
        if (reply)
            g_string_free(reply, true);
    }
    return order->trial_error && strcmp(order->trial_error->message, refusal->message) == 0;
}
