#include "ctl/execute.h"

#include "ctl/errors.h"
#include "ctl/report.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* A request holds its socket, its input and its temporary file, and may alone hold their two
 * folders. */
enum { FILES_PER_JOB = 5, FILES_PER_THREAD = 3, OTHER_FILES = 16 };

static void note_signal(int number) {
    run_signal = number;
}

/* Sets up signals, limits, scheduling and the allocator, before any thread is started. */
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
    close(fcntl(STDERR_FILENO, F_DUPFD,
                (int)MIN(FILES_PER_JOB * MOST_CHOSEN_JOBS, sysconf(_SC_OPEN_MAX)) - 1));
    /* A reply must not preempt the server that is sending it. A policy the user chose stays. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    /* curl allocates its buffers for each request. Their pages must not be faulted in each time. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_TOP_PAD, 16 << 20);
}

static int fit_to_file_limit(int jobs, int threads) {
    const long spare = sysconf(_SC_OPEN_MAX) - OTHER_FILES - (long)FILES_PER_THREAD * threads;
    const int fitting = (int)CLAMP(spare / FILES_PER_JOB, 1, jobs);
    if (fitting < jobs) {
        g_autofree char *message = g_strdup_printf(
            "sending %d requests at once, not %d; raise ulimit -n for more", fitting, jobs);
        print_error(message);
    }
    return fitting;
}

static void *find_inputs(void *data) {
    const Inputs *inputs = data;
    (inputs->lines ? input_list_add : tree_walk)(inputs);
    run_end_walk(inputs->run);
    return NULL;
}

void run_execute(Run *run, Inputs *inputs, int jobs, int threads) {
    prepare_process();
    GThread *finder = inputs ? g_thread_new("walk", find_inputs, inputs) : NULL;
    if (!inputs)
        run_end_walk(run);
    jobs = fit_to_file_limit(jobs, CLAMP(threads, 1, jobs));
    threads = CLAMP(threads, 1, jobs);
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    for (int index = 0; index < threads; index++)
        sender_start(run, (jobs + index) / threads, ended);
    const bool shows_progress =
        !run->single && !run->flags->quiet && !run->flags->dry_run && isatty(STDERR_FILENO);
    while (threads > 0) {
        GThread *sender = g_async_queue_timeout_pop(ended, 100 * G_TIME_SPAN_MILLISECOND);
        if (sender) {
            g_thread_join(sender);
            threads--;
        } else if (shows_progress) {
            report_progress(run);
        }
    }
    if (shows_progress)
        (void)fputs("\r\033[K", stderr);
    g_clear_pointer(&finder, g_thread_join);
}

bool run_conclude(Run *run, bool shows_totals, GError **error) {
    report_failures(run);
    report_idle_flags(run);
    if (shows_totals)
        report_totals(run);
    else
        report_losses(run);
    g_autoptr(GError) cause = NULL;
    run_abandon(run);
    if (!json_report_close(run->report, run->flags, &cause))
        run_stop(run, cause);
    /* Dying of the signal lets a shell's loop stop too. */
    if (run_signal)
        (void)raise(run_signal);
    if (!run->fatal)
        return run->failures->len == 0;
    g_propagate_error(error, g_steal_pointer(&run->fatal));
    return false;
}
