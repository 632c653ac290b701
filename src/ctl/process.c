/* prismctl process IN OUT */
#include "ctl/commands.h"
#include "ctl/report.h"
#include "ctl/tree.h"
#include "ctl/worker.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A GPU is busy only with many images to a launch. A CPU needs one at work and one on its way. */
enum { JOBS_PER_GPU = 128, JOBS_PER_CORE = 2, MOST_CHOSEN_JOBS = 512, JOBS_PER_THREAD = 12 };

static void note_signal(int number) {
    run_signal = number;
}

static void prepare_process(void) {
    /* The second signal of a kind is not caught. One that our parent ignores stays ignored. */
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < G_N_ELEMENTS(signals); index++) {
        struct sigaction before;
        if (sigaction(signals[index], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[index], &action, NULL);
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Once there are threads, each growth of the table of descriptors stalls them all. */
    close(fcntl(STDERR_FILENO, F_DUPFD, 2 * MOST_CHOSEN_JOBS - 1));
    /* curl allocates its buffers for each request. Their pages must not be faulted in each time. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_TOP_PAD, 16 << 20);
}

static int suitable_jobs(const json_t *status) {
    const json_t *devices = json_object_get(status, "devices");
    bool has_gpu = g_strcmp0(json_string_value(json_object_get(status, "backend")), "cuda") == 0;
    json_int_t cores =
        json_integer_value(json_object_get(json_array_get(devices, 0), "processors"));
    json_int_t jobs =
        has_gpu ? JOBS_PER_GPU * (json_int_t)json_array_size(devices) : JOBS_PER_CORE * cores + 2;
    return (int)CLAMP(jobs, 4, MOST_CHOSEN_JOBS);
}

static void work(Run *run, int jobs, int threads, bool shows_progress) {
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    run->workers = threads;
    for (int index = 0; index < threads; index++)
        g_ptr_array_add(workers, worker_start(run, (jobs + index) / threads));
    while (!run_wait(run, 100 * G_TIME_SPAN_MILLISECOND)) {
        if (shows_progress)
            report_progress(run);
    }
    for (guint index = 0; index < workers->len; index++)
        g_thread_join(workers->pdata[index]);
    if (shows_progress)
        report_erase_progress();
}

static bool conclude(Run *run, GError **error) {
    /* Dying of the signal lets a shell's loop stop too. */
    if (run_signal)
        (void)raise(run_signal);
    if (!run->fatal)
        return run->failures->len == 0;
    g_propagate_error(error, g_steal_pointer(&run->fatal));
    return false;
}

static bool process_tree(const Server *server, const Options *options, const char *input,
                         const char *output, int jobs, GError **error) {
    g_auto(Order) order = {0};
    g_auto(Tree) tree = {.lock = -1};
    if (!order_init(&order, server, options, NULL, error) ||
        !tree_open(&tree, input, output, error))
        return false;
    g_auto(Run) run = {0};
    run_init(&run, &order, NULL, options->retry_seconds);
    tree.run = &run;
    tree.source = options->source;
    tree.overwrites = options->overwrite;
    prepare_process();
    int threads = options->threads
                      ? options->threads
                      : MIN(jobs / JOBS_PER_THREAD, (int)g_get_num_processors() * 3 / 4);
    GThread *walker = g_thread_new("walk", tree_walk, &tree);
    work(&run, jobs, CLAMP(threads, 1, jobs), !options->quiet && isatty(STDERR_FILENO));
    g_thread_join(walker);
    report_failures(&run);
    report_idle_flags(&run, options);
    if (!options->quiet && (!run.fatal || run.done + run.failed > 0))
        report_totals(&run);
    return conclude(&run, error) &&
           (run.found > 0 ||
            fail(error, ERROR_BAD_REQUEST,
                 "%s holds no file with the extension of an image or a tar shard", input));
}

static bool process_single(const Server *server, const Options *options, const char *input,
                           const char *output, GError **error) {
    g_auto(Single) single = {.input = -1, .stream = -1};
    g_auto(Order) order = {0};
    g_auto(Run) run = {0};
    run_init(&run, &order, &single, options->retry_seconds);
    Item *item = single_open(&single, input, output, options->has_format, error);
    if (!item)
        return false;
    run_add(&run, &item, 1);
    run_end_walk(&run);
    if (!order_init(&order, server, options, single.format, error))
        return false;
    prepare_process();
    work(&run, 1, 1, false);
    report_failures(&run);
    report_idle_flags(&run, options);
    return conclude(&run, error);
}

bool command_process(const Server *server, const Options *options, char **operands,
                     GError **error) {
    const char *input = operands[0], *output = operands[1];
    if (!*input || !*output)
        return fail(error, ERROR_BAD_SETTING, "IN or OUT is empty; name a file, a folder or -");
    const bool is_tree = strcmp(input, "-") != 0 && g_file_test(input, G_FILE_TEST_IS_DIR);
    if (options->source && !(is_tree && g_str_has_prefix(options->source, "local://")))
        return fail(error, ERROR_BAD_SETTING,
                    "--source needs a folder as IN, and that folder's place in the server's "
                    "source-root, as in local:///photos");
    /* A wrong address or token shows here, and is not waited out as a restart would be. */
    g_autoptr(json_t) status = server_ask_json(server, "/v1/status", NULL, error);
    if (!status)
        return false;
    if (!is_tree)
        return process_single(server, options, input, output, error);
    return process_tree(server, options, input, output,
                        options->jobs ? options->jobs : suitable_jobs(status), error);
}
