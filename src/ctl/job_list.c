#include "ctl/job_list.h"

#include "base/file.h"
#include "ctl/input.h"
#include "ctl/submission.h"

#include <string.h>

typedef struct {
    Run *run;
    Folder *folder;
    GHashTable *jobs; /* by the ids that lines gave them */
} List;

/* An id has one state, which would hide the failure of one of the two. */
static bool check_id_is_free(const List *list, json_t *job, GError **error) {
    const char *id = json_string_value(json_object_get(job, "id"));
    if (!id)
        return true;
    g_autofree char *text = json_dumps(job, JSON_COMPACT | JSON_SORT_KEYS);
    const char *earlier = g_hash_table_lookup(list->jobs, id);
    if (earlier)
        return strcmp(earlier, text) == 0 ||
               fail(error, ERROR_BAD_REQUEST, "an earlier line has another job with this id");
    g_hash_table_insert(list->jobs, g_strdup(id), g_steal_pointer(&text));
    return true;
}

static char *read_job(const List *list, const char *line, GError **error) {
    json_error_t flaw;
    g_autoptr(json_t) job = json_loads(line, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &flaw);
    if (!job)
        fail(error, ERROR_BAD_REQUEST, "it is not JSON: column %d: %s", flaw.column, flaw.text);
    else if (!json_is_object(job))
        fail(error, ERROR_BAD_REQUEST, "write each job as a JSON object on a line of its own");
    else if (check_id_is_free(list, job, error))
        return submission_complete(list->run->submission, job);
    return NULL;
}

static void add_line(const List *list, const char *name, const char *line) {
    g_autoptr(GError) error = NULL;
    char *job = read_job(list, line, &error);
    if (error) {
        run_add_failure(list->run, name, error->message);
        return;
    }
    Item *item = item_new(list->folder, name);
    item->job = job;
    run_add(list->run, &item, 1);
}

/* Not text_split_lines, which would change a no-break space in a file's name. */
static void add_lines(const List *list, const char *shown, char *text) {
    for (long number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        /* Lists that were joined have one at each start. */
        line += byte_order_mark_length(line, (size_t)(end - line));
        g_autofree char *name = g_strdup_printf("%s: line %ld", shown, number);
        if (*g_strchomp(line))
            add_line(list, name, line);
    }
}

bool job_list_read(Run *run, const char *path, GError **error) {
    const char *shown = strcmp(path, "-") == 0 ? "standard input" : path;
    g_autoptr(GString) text = input_read(path, error);
    if (!text)
        return false;
    if (strlen(text->str) < text->len)
        return fail(error, ERROR_BAD_SETTING,
                    "%s holds zero bytes, as an image or UTF-16 does; give a folder, or JSON Lines "
                    "in UTF-8",
                    shown);
    g_autoptr(GHashTable) jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const List list = {run, folder_new("", ""), jobs};
    add_lines(&list, shown, text->str);
    folder_release(list.folder);
    run_end_walk(run);
    return run->found > 0 || fail(error, ERROR_BAD_REQUEST, "%s holds no job", shown);
}
