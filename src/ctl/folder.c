#include "ctl/folder.h"

#include "ctl/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Folder *folder_new(const char *input_path, const char *output_path) {
    Folder *folder = g_atomic_rc_box_new0(Folder);
    folder->input_path = g_strdup(input_path);
    folder->output_path = g_strdup(output_path);
    folder->input = folder->output = -1;
    return folder;
}

static void clear_folder(void *data) {
    Folder *folder = data;
    if (folder->input >= 0)
        close(folder->input);
    if (folder->output >= 0)
        close(folder->output);
    g_clear_pointer(&folder->present, g_hash_table_unref);
    g_clear_error(&folder->error);
    g_free(folder->source);
    g_free(folder->input_path);
    g_free(folder->output_path);
}

void folder_release(Folder *folder) {
    g_atomic_rc_box_release_full(folder, clear_folder);
}

/* A power cut can leave an empty file under its final name. */
static bool is_finished(const Folder *folder, const char *name) {
    struct stat status;
    return fstatat(folder->output, name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > 0;
}

static bool list_outputs(Folder *folder, GError **error) {
    DIR *listing = opendir(folder->output_path);
    if (!listing)
        return fail_on_file(error, folder->output_path);
    folder->present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const struct dirent *entry; (errno = 0, entry = readdir(listing));) {
        if (is_draft_name(entry->d_name))
            unlinkat(folder->output, entry->d_name, 0);
        else if (!folder->overwrites && is_finished(folder, entry->d_name))
            g_hash_table_add(folder->present, g_strdup(entry->d_name));
    }
    bool listed = errno == 0 || fail_on_file(error, folder->output_path);
    closedir(listing);
    return listed;
}

static bool open_both(Folder *folder, GError **error) {
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    if ((folder->input = open(folder->input_path, flags)) < 0)
        return fail_on_file(error, folder->input_path);
    if (g_mkdir_with_parents(folder->output_path, 0777) != 0 ||
        (folder->output = open(folder->output_path, flags)) < 0)
        return fail_on_file(error, folder->output_path);
    return list_outputs(folder, error);
}

bool folder_open(Folder *folder, GError **error) {
    g_mutex_lock(&folder->lock);
    if (!folder->is_opened)
        open_both(folder, &folder->error);
    folder->is_opened = true;
    g_mutex_unlock(&folder->lock);
    if (folder->error)
        g_propagate_error(error, g_error_copy(folder->error));
    return !folder->error;
}

bool folder_holds(const Folder *folder, const char *name) {
    return folder->present && g_hash_table_contains(folder->present, name);
}

Item *item_new(Folder *folder, const char *name) {
    Item *item = g_new(Item, 1);
    const Kind *kind = kind_of(name);
    *item = (Item){.folder = g_atomic_rc_box_acquire(folder),
                   .kind = kind,
                   .is_shard = kind && kind->role == ROLE_SHARD,
                   .name = g_strdup(name),
                   .base = stem_of(name)};
    return item;
}

void item_free(Item *item) {
    folder_release(item->folder);
    g_free(item->name);
    g_free(item->base);
    g_free(item->job);
    g_free(item->job_id);
    g_free(item);
}

char *item_path(const Item *item) {
    return g_build_filename(item->folder->input_path, item->name, NULL);
}

char *item_output_name(const Item *item, const char *suffix) {
    bool keeps_name =
        item->may_keep_name && !strchr(suffix + 1, '.') && g_str_has_suffix(item->name, suffix);
    return keeps_name ? g_strdup(item->name) : g_strconcat(item->base, suffix, NULL);
}
