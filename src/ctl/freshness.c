#include "ctl/freshness.h"

#include "ctl/publish.h"

#include <string.h>

static bool has_version(const char *path, FileVersion recorded) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    const FileVersion version = file_version(&status);
    return memcmp(&version, &recorded, sizeof version) == 0;
}

static const char *find_change(const Run *run, const Item *item, const RecordEntry *entry) {
    if (!item->url && !has_version(entry->input, entry->version))
        return "it has changed";
    if (!*entry->pipeline)
        return "its result is unfinished";
    if (strcmp(publish_pipeline_id(run, item), entry->pipeline) != 0)
        return "the pipeline has changed";
    if (item_naming(item) != entry->naming)
        return "its result gets another name";
    return run->flags->overwrite ? "--overwrite is given" : NULL;
}

const char *freshness_check(Run *run, Item *item) {
    const RecordEntry *entry = item->entry;
    if (!entry)
        return "it is new";
    guint intact = 0;
    for (guint index = 0; index < entry->results->len; index++)
        intact +=
            record_check_file(run->record, record_entry_result(entry, index)->name) == FILE_AS_MADE;
    item->has_old_result = intact > 0;
    const char *change = find_change(run, item, entry);
    if (change)
        return change;
    if (intact < entry->results->len)
        return "a result is missing or altered";
    for (guint index = 0; index < entry->results->len; index++) {
        const char *name = recorded_file_base_name(record_entry_result(entry, index));
        if (!publish_claim(run, item, name, NULL))
            return "another input has taken its result's name";
        publish_note(run, item, "results", name);
    }
    if (!item->url) {
        item->failed_members = entry->failed_members;
        return NULL;
    }
    item->etag = g_strdup(entry->etag);
    return "only the server can tell whether it has changed";
}

void freshness_note_orphans(Run *run) {
    g_autoptr(GList) entries = record_list_entries(run->record);
    for (const GList *link = entries; link; link = link->next) {
        const RecordEntry *entry = link->data;
        if (entry->is_seen || !record_entry_input_is_gone(entry))
            continue;
        g_autoptr(json_t) results = json_array();
        for (guint at = 0; at < entry->results->len; at++) {
            const char *name = record_entry_result(entry, at)->name;
            g_autofree char *path = g_build_filename(run->flags->words[2], name, NULL);
            if (record_lists_file(run->record, name))
                json_array_append_new(results, json_text(path));
        }
        g_autoptr(json_t) details = json_pack("{sO}", "results", results);
        if (json_array_size(results) > 0)
            run_note(run, entry->input, STATUS_ORPHANED,
                     g_path_is_absolute(entry->input) ? "the input is gone"
                                                      : "the URL is not in this run",
                     details);
    }
}
