/* An HTTP load generator that leaves the cores to the server. On loopback, sendfile
 * lends the requests' pages without a copy, and MSG_TRUNC drops reply bodies without one.
 *
 * Prints "measuring" when the warm-up ends, and then one line of JSON. */
#include "load_client.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

typedef struct {
    int port, connections, threads, samples;
    double warm_up, seconds, rate;
    gboolean plain_io;
    char *requests_path, *sample_folder, *latencies_path;
} Options;

static bool parse_options(Options *options, int argc, char **argv, GError **error) {
    const GOptionEntry entries[] = {
        {"port", 0, 0, G_OPTION_ARG_INT, &options->port, "Port on 127.0.0.1", "N"},
        {"requests", 0, 0, G_OPTION_ARG_FILENAME, &options->requests_path,
         "Whole HTTP requests, one after another, sent in rotation", "FILE"},
        {"connections", 0, 0, G_OPTION_ARG_INT, &options->connections, "Requests in flight", "N"},
        {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &options->rate,
         "Requests a second, whatever the replies do; --connections is then a limit", "N"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &options->threads, "Threads", "N"},
        {"warm-up", 0, 0, G_OPTION_ARG_DOUBLE, &options->warm_up, "Time not measured", "SECONDS"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options->seconds, "Time measured", "SECONDS"},
        {"samples", 0, 0, G_OPTION_ARG_INT, &options->samples, "Replies to save", "N"},
        {"sample-folder", 0, 0, G_OPTION_ARG_FILENAME, &options->sample_folder,
         "Where they go, as REQUEST-THREAD-N.http, with the first refusals", "FOLDER"},
        {"latencies", 0, 0, G_OPTION_ARG_FILENAME, &options->latencies_path,
         "Write a line for each good reply: its request's number, and microseconds", "FILE"},
        {"plain-io", 0, 0, G_OPTION_ARG_NONE, &options->plain_io,
         "Copy, which can be faster on a sandboxed kernel", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (options->port > 0 && options->port <= UINT16_MAX && options->requests_path &&
        options->sample_folder && options->connections > 0 && options->threads > 0 &&
        options->samples > 0 && options->seconds > 0)
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "give --port, --requests and --sample-folder, and only positive counts");
    return false;
}

static bool split_requests(Script *script, size_t size, GError **error) {
    for (size_t offset = 0; offset < size;) {
        Span request = {offset, message_size(script->bytes + offset, size - offset)};
        if (request.size == 0 || request.size > size - offset)
            break;
        g_array_append_val(script->requests, request);
        offset += request.size;
        if (offset == size)
            return true;
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "the requests are missing or cut short");
    return false;
}

static double cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
}

static int compare_latencies(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static double quantile_ms(const GArray *sorted, double fraction) {
    if (sorted->len == 0)
        return 0;
    return (double)g_array_index(sorted, int64_t, (size_t)(fraction * (sorted->len - 1))) / 1000;
}

static void report(const Client *clients, int count, double cores) {
    g_autoptr(GArray) latencies = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) shed = g_array_new(false, false, sizeof(int64_t));
    unsigned offered = 0, refused = 0, broken = 0;
    for (const Client *client = clients; client < clients + count; client++) {
        g_array_append_vals(latencies, client->latencies->data, client->latencies->len);
        g_array_append_vals(shed, client->shed->data, client->shed->len);
        offered += client->offered;
        refused += client->refused;
        broken += client->broken;
    }
    g_array_sort(latencies, compare_latencies);
    g_array_sort(shed, compare_latencies);
    printf("{\"replies\": %u, \"refused\": %u, \"broken\": %u, \"p50_ms\": %.3f, \"p99_ms\": %.3f, "
           "\"slowest_ms\": %.3f, \"cores\": %.3f, \"offered\": %u, \"shed\": %u, "
           "\"shed_p50_ms\": %.3f, \"shed_p99_ms\": %.3f}\n",
           latencies->len, refused, broken, quantile_ms(latencies, 0.5),
           quantile_ms(latencies, 0.99), quantile_ms(latencies, 1), cores, offered, shed->len,
           quantile_ms(shed, 0.5), quantile_ms(shed, 0.99));
}

static bool save_samples(const Client *client, int thread, const char *folder, GError **error) {
    for (unsigned i = 0; i < client->samples->len; i++) {
        const Sample *sample = &g_array_index(client->samples, Sample, i);
        g_autofree char *path =
            g_strdup_printf("%s/%u-%d-%u.http", folder, sample->request, thread, i);
        if (!g_file_set_contents_full(path, sample->reply->str, (gssize)sample->reply->len,
                                      G_FILE_SET_CONTENTS_NONE, 0644, error))
            return false;
    }
    return true;
}

static bool save_latencies(const Client *clients, int count, const char *path, GError **error) {
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const Client *client = clients; client < clients + count; client++)
        for (unsigned i = 0; i < client->latencies->len; i++)
            g_string_append_printf(lines, "%u %" G_GINT64_FORMAT "\n",
                                   g_array_index(client->answered, unsigned, i),
                                   g_array_index(client->latencies, int64_t, i));
    return g_file_set_contents(path, lines->str, (gssize)lines->len, error);
}

static bool measure(const Options *options, Script *script, GError **error) {
    int count = MIN(options->threads, options->connections);
    int64_t duration = (int64_t)(options->seconds * G_USEC_PER_SEC);
    script->start = g_get_monotonic_time() + (int64_t)(options->warm_up * G_USEC_PER_SEC);
    script->end = script->start + duration;
    script->sample_interval = duration * count / options->samples;
    script->interval = options->rate > 0 ? count * (double)G_USEC_PER_SEC / options->rate : 0;

    g_autofree Client *clients = g_new0(Client, (size_t)count);
    for (int i = 0; i < count; i++)
        client_start(&clients[i], script, (options->connections + i) / count,
                     script->requests->len * (unsigned)i / (unsigned)count);
    g_usleep((gulong)MAX(script->start - g_get_monotonic_time(), 0));
    puts("measuring");
    fflush(stdout);
    double cpu_before = cpu_seconds();
    for (int i = 0; i < count; i++)
        g_thread_join(clients[i].thread);
    report(clients, count, (cpu_seconds() - cpu_before) / options->seconds);

    bool saved =
        !options->latencies_path || save_latencies(clients, count, options->latencies_path, error);
    for (int i = 0; i < count; i++) {
        saved = saved && save_samples(&clients[i], i, options->sample_folder, error);
        client_clear(&clients[i]);
    }
    return saved;
}

static bool run(const Options *options, GError **error) {
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(options->requests_path, &bytes, &size, error))
        return false;
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(Span));
    Script script = {.port = (uint16_t)options->port,
                     .plain_io = options->plain_io,
                     .file = open(options->requests_path, O_RDONLY),
                     .bytes = bytes,
                     .requests = requests};
    bool measured = split_requests(&script, size, error) && measure(options, &script, error);
    close(script.file);
    return measured;
}

static void allow_all_descriptors(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int main(int argc, char **argv) {
    Options options = {.connections = 1, .threads = 1, .samples = 64, .warm_up = 1, .seconds = 3};
    g_autoptr(GError) error = NULL;
    signal(SIGPIPE, SIG_IGN);
    allow_all_descriptors();
    if (!parse_options(&options, argc, argv, &error) || !run(&options, &error))
        fprintf(stderr, "load: %s\n", error->message);
    g_free(options.requests_path);
    g_free(options.sample_folder);
    g_free(options.latencies_path);
    return error ? 1 : 0;
}
