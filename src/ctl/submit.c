/* prismctl submit IN [OUT] */
#include "ctl/commands.h"
#include "ctl/complain.h"
#include "ctl/drive.h"
#include "ctl/job_list.h"
#include "ctl/report.h"
#include "ctl/submission.h"
#include "ctl/tree.h"

#include <string.h>
#include <unistd.h>

/* Requests are tiny, and mostly wait for the broker. */
enum { USUAL_JOBS = 64 };

static void drive(Run *run, const Options *options) {
    drive_run(run, options->jobs ? options->jobs : USUAL_JOBS, options->threads,
              !options->quiet && isatty(STDERR_FILENO));
}

static bool submit_folder(Run *run, const Options *options, const char *input, GError **error) {
    g_auto(Tree) tree = {.lock = -1};
    if (!tree_open_for_jobs(&tree, input, submission_inner_destination(run->submission), error))
        return false;
    tree.run = run;
    tree.source = run->submission->source;
    drive_prepare();
    GThread *walker = g_thread_new("walk", tree_walk, &tree);
    drive(run, options);
    g_thread_join(walker);
    return run->found > 0 || run_is_stopped(run) ||
           fail(error, ERROR_BAD_REQUEST, "%s holds no file with the extension of an image", input);
}

static bool submit_list(Run *run, const Options *options, const char *input, GError **error) {
    if (!job_list_read(run, input, error))
        return false;
    drive_prepare();
    drive(run, options);
    return true;
}

/* Only the oldest unfinished jobs are asked after, so a long queue costs the server no more. */
static void follow(Run *following, Run *submitted, const Options *options) {
    following->submission = submitted->submission;
    following->is_gate_open = true;
    following->found += submitted->failed;
    following->failed = submitted->failed;
    following->left_out = submitted->left_out;
    g_ptr_array_extend_and_steal(following->failures, g_steal_pointer(&submitted->failures));
    run_end_walk(following);
    drive(following, options);
}

static bool conclude(Run *run, const Options *options, const char *done, GError **error) {
    report_failures(run);
    if (!options->quiet && (!run->fatal || run->done + run->failed > 0))
        report_totals(run, done);
    return drive_conclude(run, error);
}

static bool check_usage(const Options *options, bool is_folder, bool has_output, GError **error) {
    if (is_folder && !has_output)
        return fail(error, ERROR_BAD_SETTING,
                    "a folder needs OUT, where the server puts the results, as in local:///small");
    if (!is_folder && (has_output || options->source))
        return fail(error, ERROR_BAD_SETTING,
                    "IN is not a folder, and a list takes neither OUT nor --source, since its "
                    "lines name their own");
    return (options->shard_keys->len == 0 && !options->overwrite) ||
           fail(error, ERROR_BAD_SETTING,
                "--include, --on-error, --manifest and --overwrite do not apply to submit");
}

bool command_submit(const Server *server, const Options *options, char **operands, GError **error) {
    const char *input = operands[0], *output = operands[1];
    const bool is_folder = strcmp(input, "-") != 0 && g_file_test(input, G_FILE_TEST_IS_DIR);
    if (strcmp(input, "-") != 0 && access(input, F_OK) != 0)
        return fail_on_file(error, input);
    g_auto(Submission) submission = {0};
    if (!check_usage(options, is_folder, output != NULL, error) ||
        !submission_init(&submission, options, output, error))
        return false;
    /* A wrong address or token shows here, and is not waited out as a restart would be. */
    g_autoptr(json_t) status = server_ask_json(server, "/v1/status", NULL, error);
    if (!status)
        return false;
    if (!json_is_object(json_object_get(status, "jobs")))
        return fail(error, ERROR_NOT_IMPLEMENTED, "%s has no broker for jobs; set nats there",
                    server->address);

    g_auto(Order) order = {0};
    g_auto(Run) run = {0};
    g_auto(Run) following = {0};
    order_init_for_jobs(&order, server);
    run_init(&run, &order, NULL, options->retry_seconds);
    run_init(&following, &order, NULL, options->retry_seconds);
    run.submission = &submission;
    submission.following = options->wait ? &following : NULL;
    if (!(is_folder ? submit_folder : submit_list)(&run, options, input, error))
        return false;
    if (!options->wait || run_is_stopped(&run))
        return conclude(&run, options, "submitted", error);
    follow(&following, &run, options);
    return conclude(&following, options, "done", error);
}
