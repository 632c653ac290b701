#include "http/access_log.h"

#include "base/censor.h"
#include "base/query.h"
#include "pipeline/seconds.h"
#include "store/location.h"

#include <inttypes.h>
#include <netdb.h>
#include <string.h>
#include <time.h>

/* Also at the end of a longer key. The native API takes no token from the query, but clients try.
 */
static const char *const SECRET_KEYS[] = {"token=", "signature=", "signature%3D", NULL};

/* A line must stay under 4 KiB to be written whole. */
enum { MOST_TARGET_BYTES = 3072 };

/* None of these texts holds a space, a quote, a backslash or a byte beyond ASCII. */
typedef struct {
    char time[sizeof "2026-01-31T23:59:59.999Z"];
    char client[NI_MAXHOST];
    char *method, *target;
} Fields;

static char *escape(const char *text) {
    return g_uri_escape_string(text, G_URI_RESERVED_CHARS_GENERIC_DELIMITERS "!$&'()*+,;=%", false);
}

static bool names_a_source(const QueryPair *pair) {
    g_autofree char *key = query_decode_new(pair->key, ERROR_BAD_SOURCE, NULL);
    return key && (g_ascii_strcasecmp(key, "source") == 0 || second_name_in_key(key));
}

/* Leaves each source with no user, password or query. imaginary's `key` and `sign`, which count
 * however they are encoded, lose their values. */
static char *censor_query(const char *target) {
    GString *shown = g_string_new(NULL);
    const char *mark = strchr(target, '?'), *query = mark ? mark + 1 : NULL, *rest = target;
    for (QueryPair pair; *rest && query_next(&query, &pair);) {
        if (query_key_is(&pair, "key") || query_key_is(&pair, "sign")) {
            g_string_append_len(shown, rest, pair.value.start - rest);
            rest = pair.value.end;
        }
        if (!names_a_source(&pair))
            continue;
        const Span value = pair.value;
        g_autofree char *source = query_decode_new(value, ERROR_BAD_SOURCE, NULL);
        g_autoptr(Location) location = source ? location_parse(source, NULL) : NULL;
        g_string_append_len(shown, rest, value.start - rest);
        g_string_append_uri_escaped(shown, location ? location->shown : "", ":/", false);
        /* If the source was not encoded, the pairs after it may be its own. */
        rest = memchr(value.start, '?', (size_t)(value.end - value.start)) ? "" : value.end;
    }
    return g_string_free(g_string_append(shown, rest), false);
}

/* Escaped first, since a space would end a URL. URLs are censored before the query is split, since
 * a password may hold an ampersand. */
static char *censor(const Request *request) {
    g_autofree char *own = request->route->censor ? request->route->censor(request) : NULL;
    g_autofree char *word = escape(own ? own : request->target);
    g_autofree char *censored = censor_urls(word);
    return censor_query(censored);
}

static char *show_target(const Request *request) {
    char *shown = censor(request);
    shown[MIN(strlen(shown), MOST_TARGET_BYTES)] = '\0';
    for (const char *const *key = SECRET_KEYS; *key; key++) {
        for (char *next = shown; (next = strcasestr(next, *key));) {
            next += strlen(*key);
            const char *rest = next + strcspn(next, "&");
            memmove(next, rest, strlen(rest) + 1);
        }
    }
    return shown;
}

static void show_time(Fields *fields) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(fields->time, sizeof fields->time, "%FT%T",
                             gmtime_r(&now.tv_sec, &(struct tm){0}));
    g_snprintf(fields->time + length, sizeof fields->time - length, ".%03ldZ",
               now.tv_nsec / 1000000);
}

static void show_client(const Request *request, Fields *fields) {
    const struct sockaddr *peer = request_peer(request);
    if (!peer || getnameinfo(peer, sizeof(struct sockaddr_in6), fields->client,
                             sizeof fields->client, NULL, 0, NI_NUMERICHOST) != 0)
        g_strlcpy(fields->client, "unix", sizeof fields->client);
}

static void write_text(GString *line, const Request *request, const Fields *fields) {
    g_string_append_printf(line, "%s %s %s %s \"%s\" %u in=%" PRIu64 " out=%" PRIu64 " ms=%.3f",
                           fields->time, request->id, fields->client, fields->method,
                           fields->target, request->status, request->received_bytes,
                           request->sent_bytes, (double)request->microseconds / 1000);
    if (request->problem_code)
        g_string_append_printf(line, " problem=%s", request->problem_code);
    for (Stage stage = 0; request->timings && stage < STAGE_COUNT; stage++) {
        const char *hardware = HARDWARE_NAMES[request->timings[stage].hardware];
        g_string_append_printf(line, " %s=%.3f%s%s", STAGE_NAMES[stage],
                               MAX(request->timings[stage].milliseconds, 0), *hardware ? "/" : "",
                               hardware);
    }
}

static void write_json(GString *line, const Request *request, const Fields *fields) {
    g_string_append_printf(
        line,
        "{\"time\":\"%s\",\"request_id\":\"%s\",\"client\":\"%s\",\"method\":\"%s\",\"target\":"
        "\"%s\",\"status\":%u,\"bytes_in\":%" PRIu64 ",\"bytes_out\":%" PRIu64 ",\"ms\":%.3f",
        fields->time, request->id, fields->client, fields->method, fields->target, request->status,
        request->received_bytes, request->sent_bytes, (double)request->microseconds / 1000);
    if (request->problem_code)
        g_string_append_printf(line, ",\"problem\":\"%s\"", request->problem_code);
    for (Stage stage = 0; request->timings && stage < STAGE_COUNT; stage++) {
        const char *hardware = HARDWARE_NAMES[request->timings[stage].hardware];
        g_string_append_printf(line, ",\"%s_ms\":%.3f", STAGE_NAMES[stage],
                               MAX(request->timings[stage].milliseconds, 0));
        if (*hardware)
            g_string_append_printf(line, ",\"%s_on\":\"%s\"", STAGE_NAMES[stage], hardware);
    }
    g_string_append_c(line, '}');
}

void access_log_add(const Request *request) {
    const AccessLogChoice format = request->config->access_log;
    if (format == ACCESS_LOG_OFF)
        return;
    g_autofree char *method = escape(request->method);
    g_autofree char *target = show_target(request);
    Fields fields = {.method = method, .target = target};
    show_time(&fields);
    show_client(request, &fields);

    g_autoptr(GString) line = g_string_sized_new(MOST_TARGET_BYTES / 6);
    (format == ACCESS_LOG_JSON ? write_json : write_text)(line, request, &fields);
    g_string_append_c(line, '\n');
    line_writer_add(request->server->access_log, line);
}
