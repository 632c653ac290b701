/* prismctl info PATH... Several files are asked about at once, and their lines come in order. */
#include "ctl/commands.h"
#include "ctl/errors.h"
#include "ctl/execute.h"
#include "ctl/input.h"
#include "ctl/report.h"

#include <stdio.h>
#include <stdlib.h>

enum { QUESTIONS_PER_CORE = 4, MOST_QUESTIONS = 256 };

/* Takes one file after another. */
typedef struct {
    Client client;
    GAsyncQueue *answered;
    Item *item; /* NULL while it is idle */
    char *line;
    GError *error;
} Asker;

static void ask(void *closure, void *target) {
    Asker *asker = closure;
    g_autofree char *path = item_path(asker->item);
    g_autoptr(GString) image = input_read(path, &asker->error);
    g_autoptr(json_t) facts =
        image ? client_ask_json(&asker->client, target, image, &asker->error) : NULL;
    if (facts) {
        g_autoptr(json_t) line = json_pack("{so}", "file", json_text(path));
        json_object_update(line, facts);
        asker->line = json_dumps(line, JSON_REAL_PRECISION(10));
    } else if (image) {
        g_prefix_error(&asker->error, "%s: ", path);
    }
    g_async_queue_push(asker->answered, asker);
}

static void take_answer(Run *run, Asker *asker) {
    g_async_queue_pop(asker->answered);
    Item *item = g_steal_pointer(&asker->item);
    g_autofree char *line = g_steal_pointer(&asker->line);
    g_autoptr(GError) cause = g_steal_pointer(&asker->error);
    if (line)
        puts(line);
    if (cause && cause->domain == PRISMD_ERROR && cause->code != ERROR_BAD_REQUEST &&
        cause->code != ERROR_BAD_PIPELINE) {
        run_stop(run, cause);
        run_end_taken(run, item, STATUS_UNFINISHED, NULL);
    } else {
        run_end_taken(run, item, cause ? STATUS_FAILED : STATUS_DONE,
                      cause ? cause->message : NULL);
    }
}

static void ask_about_all(Run *run, const Client *client, char *target) {
    const int usual = QUESTIONS_PER_CORE * (int)g_get_num_processors();
    const int count = MIN(run->flags->jobs ? run->flags->jobs : usual, MOST_QUESTIONS);
    g_autofree Asker *askers = g_new(Asker, (size_t)count);
    for (int index = 0; index < count; index++)
        askers[index] = (Asker){client_fork(client), g_async_queue_new(), .item = NULL};
    GThreadPool *threads = g_thread_pool_new(ask, target, count, false, NULL);
    run->is_parallel = true;
    for (int turn = 0, idle = 0; idle < count; turn = (turn + 1) % count) {
        Asker *asker = &askers[turn];
        if (asker->item)
            take_answer(run, asker);
        if ((asker->item = run_take(run, false)))
            g_thread_pool_push(threads, asker, NULL);
        idle = asker->item ? 0 : idle + 1;
    }
    g_thread_pool_free(threads, false, true);
    for (int index = 0; index < count; index++) {
        client_hang_up(&askers[index].client);
        g_async_queue_unref(askers[index].answered);
    }
}

static void add_operand(Run *run, const char *path) {
    g_autofree char *real = input_is_folder(path) ? realpath(path, NULL) : NULL;
    if (real) {
        tree_walk(&(Inputs){.run = run, .input = path, .output = "", .real_input = real});
        return;
    }
    g_autoptr(Folder) folder = folder_new("", "", "");
    Item *item = item_new(folder, path);
    item->is_shard = false;
    run_add(run, &item, 1);
}

/* The server reads the query first, so with no image it can only object to that or to the lack. */
static bool check_measures(const Client *client, const char *target, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) nothing = client_ask_json(client, target, NULL, &cause);
    return !g_error_matches(cause, PRISMD_ERROR, ERROR_BAD_PIPELINE) || fail_with(error, cause);
}

bool command_info(const Client *client, const CommandLine *flags, char **operands, GError **error) {
    if (flags->dry_run || flags->list || flags->copies->len > 0)
        return fail(error, ERROR_BAD_SETTING, "--dry-run, --list and --copy do not apply to info");
    g_autoptr(GString) query = g_string_new(flags->stats ? "&stats=true" : NULL);
    if (flags->measure)
        query_add(query, "measure", flags->measure);
    g_autofree char *target =
        g_strconcat("/v1/info", query->len ? "?" : NULL, query->str + 1, NULL);
    if (flags->measure && !check_measures(client, target, error))
        return false;
    g_auto(Run) run = {0};
    run_init(&run, flags, NULL);
    if (!json_report_open(&run.report, flags, error))
        return false;
    for (char **path = operands; *path; path++)
        add_operand(&run, *path);
    ask_about_all(&run, client, target);
    return run_conclude(&run, run.counts[STATUS_LEFT_OUT] > 0, error) &&
           report_check_found(&run, operands[0], error);
}
