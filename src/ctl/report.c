#include "ctl/report.h"

#include "ctl/errors.h"
#include "ctl/losses.h"
#include "ctl/selection.h"
#include "ctl/submission.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, WIDEST_BAR = 30, WIDEST_FIGURES = 48 };

static double seconds_so_far(const Run *run) {
    return (double)(g_get_monotonic_time() - run->started_at + 1) / G_TIME_SPAN_SECOND;
}

static void append_time_left(GString *line, long seconds) {
    if (seconds >= 3600)
        g_string_append_printf(line, "  %ld:%02ld", seconds / 3600, seconds / 60 % 60);
    else
        g_string_append_printf(line, "  %ld", seconds / 60);
    g_string_append_printf(line, ":%02ld left", seconds % 60);
}

void report_progress(const Run *run) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    bool is_walked = run->is_walked;
    long failed = run->counts[STATUS_FAILED] + run->counts[STATUS_INCOMPLETE];
    long worked = run_successes(run) + failed, over = worked + run->counts[STATUS_SKIPPED];
    long found = run->found;

    g_autoptr(GString) line = g_string_new(NULL);
    long width = MIN(columns - WIDEST_FIGURES, WIDEST_BAR);
    for (long cell = 0; cell < width; cell++)
        g_string_append_printf(line, "%s%c%s", cell == 0 ? "[" : "",
                               cell < width * over / MAX(found, 1) ? '#' : '-',
                               cell == width - 1 ? "] " : "");
    /* Skipped files take no time, and so say nothing of the rate. */
    double rate = (double)worked / seconds_so_far(run);
    g_string_append_printf(line, "%ld/%ld%s  %.*f/s", over, found, is_walked ? "" : "+",
                           rate < 10 ? 2 : 0, rate);
    if (is_walked && worked > 0)
        append_time_left(line, (long)((double)(found - over) / rate) + 1);
    if (failed > 0)
        g_string_append_printf(line, "  %ld failed", failed);
    (void)fprintf(stderr, "\r%.*s\033[K", columns - 1, line->str);
}

/* Line 9 comes before line 10. */
static int compare_lines(const void *first, const void *second) {
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

void report_failures(Run *run) {
    g_ptr_array_sort(run->failures, compare_lines);
    for (guint index = 0; index < run->failures->len; index++)
        print_error(run->failures->pdata[index]);
}

static void report_idle_globs(const Run *run, const char *flag, const GPtrArray *globs) {
    for (guint index = 0; !run->single && !run_is_stopped(run) && index < globs->len; index++) {
        const char *glob = globs->pdata[index];
        const bool may_match_members =
            globs == run->flags->includes && run->shards_found > 0 && !glob_names_shards(glob);
        g_autofree char *message = g_strdup_printf("%s '%s' matched nothing", flag, glob);
        if (!may_match_members && !g_hash_table_contains(run->flags->matched_globs, glob))
            print_error(message);
    }
}

void report_idle_flags(const Run *run) {
    const CommandLine *flags = run->flags;
    report_idle_globs(run, "--include", flags->includes);
    report_idle_globs(run, "--exclude", flags->excludes);
    report_idle_globs(run, "--copy", flags->copies);
    if (!run->template || run_is_stopped(run) || run->counts[STATUS_DONE] == 0)
        return;
    const bool has_includes = flags->includes->len > 0;
    if (run->shards_found == 0 && (flags->on_error || flags->manifest))
        print_error("--on-error and --manifest apply only inside shards, and had no effect");
    else if (run->shards_found == 0 && run->single && has_includes)
        print_error("--include does not apply to a single image, and had no effect");
    else if (run->shards_found > 0 && has_includes && run->members == 0 &&
             run->failures->len == 0 && run->counts[STATUS_SKIPPED] == 0)
        print_error("no member of a shard was processed, so all were only copied; check --include");
}

static void append_count(GString *line, long count, const char *what) {
    if (count > 0)
        g_string_append_printf(line, ", %ld %s", count, what);
}

static void append_noun(GString *line, long count, const char *one, const char *many) {
    append_count(line, count, count == 1 ? one : many);
}

void report_totals(const Run *run) {
    const atomic_long *counts = run->counts;
    if (run->flags->quiet || (run->fatal && run_successes(run) + run->failures->len == 0))
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    const bool only_submits = run->submission && (!run->flags->wait || run->submission->following);
    if (run->flags->dry_run)
        g_string_printf(line, "dry run: %ld to do", (long)counts[STATUS_PLANNED]);
    else
        g_string_printf(line, "%ld %s in %.1f s",
                        (long)counts[only_submits ? STATUS_SUBMITTED : STATUS_DONE],
                        only_submits ? "submitted" : "done", seconds_so_far(run));
    append_count(line, counts[STATUS_COPIED], "copied");
    append_count(line, counts[STATUS_SKIPPED], "skipped as finished");
    append_count(line, counts[STATUS_FAILED], "failed");
    append_noun(line, counts[STATUS_INCOMPLETE], "shard incomplete", "shards incomplete");
    append_noun(line, run->members, "image in a shard", "images in shards");
    append_count(line, run->failed_members, "failed in shards");
    append_noun(line, run->removed, "outdated result removed", "outdated results removed");
    append_count(line, counts[STATUS_LEFT_OUT], "left out");
    append_noun(line, counts[STATUS_ORPHANED], "absent input whose results remain",
                "absent inputs whose results remain");
    g_autofree char *losses = losses_describe(run);
    if (losses)
        g_string_append_printf(line, ", %s", losses);
    if (run_is_stopped(run) && run_successes(run) > 0)
        g_string_append(line, "; the same command does the rest");
    else if (counts[STATUS_LEFT_OUT] + counts[STATUS_ORPHANED] > 0 && !run->flags->report &&
             !run->flags->dry_run)
        g_string_append(line, run->template ? "; --dry-run or --report lists them"
                                            : "; --report lists them");
    print_error(line->str);
}

void report_losses(const Run *run) {
    g_autofree char *losses = losses_describe(run);
    if (losses && !run->flags->quiet)
        print_error(losses);
}

bool report_check_found(const Run *run, const char *input, GError **error) {
    const bool selects = run->flags->includes->len + run->flags->excludes->len > 0;
    return run->found > 0 ||
           fail(error, ERROR_BAD_REQUEST, "%s holds no file with the extension of an image%s%s",
                input, run->record ? " or a tar shard" : "",
                selects ? " that --include and --exclude let through" : "");
}
