/* Decides what becomes of the files that a walk or a list has found. */
#include "ctl/errors.h"
#include "ctl/freshness.h"
#include "ctl/inputs.h"
#include "ctl/publish.h"
#include "ctl/results.h"
#include "ctl/selection.h"
#include "ctl/submission.h"

/* Few enough that requests start at once, and enough to spare waking the senders for each. */
enum { ITEMS_AT_A_TIME = 64 };

static void skip(Run *run, Item *item) {
    if (item->failed_members == 0) {
        run_end_unqueued(run, item, STATUS_SKIPPED, NULL);
        return;
    }
    g_autofree char *reason = g_strdup_printf(
        "it is unchanged, but %d of its members failed; its result's manifest lists them",
        item->failed_members);
    run_end_unqueued(run, item, STATUS_INCOMPLETE, reason);
}

/* An image's names are known for sure only from the reply, so a real run judges them then. */
static bool check_names(const Run *run, Item *item, GError **error) {
    if (!run->flags->dry_run && !item->is_shard && !item->is_copy)
        return true;
    g_autoptr(GPtrArray) names = results_guess_names(run->template->resolved, item);
    for (guint index = 0; index < names->len; index++) {
        if ((run->flags->dry_run && !publish_claim(run, item, names->pdata[index], error)) ||
            !publish_check(run, item, names->pdata[index], error))
            return false;
    }
    return true;
}

static void plan(Run *run, Item *item, const char *change) {
    const RecordEntry *entry = item->has_old_result ? item->entry : NULL;
    g_autoptr(GPtrArray) names = entry ? results_guess_names(run->template->resolved, item) : NULL;
    g_autoptr(GString) reason = g_string_new(change);
    for (guint index = 0; entry && index < entry->results->len; index++) {
        const char *name = recorded_file_base_name(record_entry_result(entry, index));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_string_append_printf(reason, "; %s would be removed", name);
    }
    run_end_unqueued(run, item, STATUS_PLANNED, change ? reason->str : NULL);
}

static void copy(Run *run, Item *item) {
    g_autoptr(GError) error = NULL;
    if (results_copy(run, item, &error)) {
        run_end_unqueued(run, item, STATUS_COPIED, NULL);
    } else if (error && !error_stops_writing(error)) {
        run_end_unqueued(run, item, STATUS_FAILED, error->message);
    } else {
        if (error)
            run_stop(run, error);
        run_end_unqueued(run, item, STATUS_UNFINISHED, NULL);
    }
}

/* These two return whether the item is still the caller's, to be done. */

static bool choose(Run *run, Item *item) {
    if (item->is_bystander) {
        item_free(item);
        return false;
    }
    const char *exclusion = selection_apply(run->flags, item, run->record != NULL);
    if (exclusion || item->failure) {
        run_end_unqueued(run, item, exclusion ? STATUS_LEFT_OUT : STATUS_FAILED,
                         exclusion ? exclusion : item->failure);
        return false;
    }
    if (run->record) {
        g_autofree char *place = item_place(item), *origin = item_origin(item);
        item->entry = record_find(run->record, place, origin);
    }
    return true;
}

static bool admit(Run *run, Item *item) {
    const char *change = run->record ? freshness_check(run, item) : NULL;
    g_autoptr(GError) error = NULL;
    if (run->record && !change)
        skip(run, item);
    else if ((run->record && !check_names(run, item, &error)) ||
             (run->submission && !submission_write_job(run->submission, item, &error)))
        run_end_unqueued(run, item, STATUS_FAILED, error->message);
    else if (run->flags->dry_run)
        plan(run, item, change);
    else
        return true;
    return false;
}

void enqueue_folder(Run *run, GPtrArray *items) {
    /* Names are parted before any flag has a say, so that runs with other flags agree on them. */
    g_autoptr(GPtrArray) inputs = g_ptr_array_new(), others = g_ptr_array_new();
    for (guint index = 0; index < items->len; index++) {
        Item *item = items->pdata[index];
        const bool is_input =
            item->is_bystander ||
            (!item->failure && selection_is_input(run->flags, item, run->record != NULL));
        g_ptr_array_add(is_input ? inputs : others, item);
    }
    name_clashes_resolve(inputs);
    g_ptr_array_extend(inputs, others, NULL, NULL);
    /* All are chosen before any is sent, as one may take the name of another's old result. */
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint index = 0; index < inputs->len; index++) {
        if (choose(run, inputs->pdata[index]))
            g_ptr_array_add(chosen, inputs->pdata[index]);
    }

    Item *ready[ITEMS_AT_A_TIME];
    size_t count = 0;
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    for (guint index = 0; index < chosen->len; index++) {
        Item *item = chosen->pdata[index];
        if (!admit(run, item))
            continue;
        if (item->is_copy)
            g_ptr_array_add(copies, item);
        else
            ready[count++] = item;
        if (count == ITEMS_AT_A_TIME) {
            run_add(run, ready, count);
            count = 0;
        }
    }
    run_add(run, ready, count);
    for (guint index = 0; index < copies->len; index++)
        copy(run, copies->pdata[index]);
}
