#include "ctl/selection.h"

#include <fnmatch.h>
#include <string.h>

/* As a batch's include, and a glob that matches a folder also matches all that is in it. */
static bool glob_matches(const char *glob, const char *place) {
    if (g_str_has_suffix(glob, "/")) {
        g_autofree char *folder = g_strndup(glob, strlen(glob) - 1);
        return glob_matches(folder, place);
    }
    const size_t root = g_str_has_prefix(glob, "./") ? 2 : *glob == '/';
    if (strchr(glob, '/'))
        return fnmatch(glob + root, place, FNM_CASEFOLD | FNM_LEADING_DIR) == 0;
    g_auto(GStrv) parts = g_strsplit(place, "/", -1);
    for (char **part = parts; *part; part++) {
        if (fnmatch(glob, *part, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* A shell completes a path from the current folder, so a glob may start with IN itself. */
static bool matches_after_input(const CommandLine *flags, const char *glob, const char *place) {
    if (!strchr(glob, '/') || (*glob == '/') != (*flags->words[1] == '/'))
        return false;
    g_autofree char *input = g_canonicalize_filename(flags->words[1], "/");
    g_autofree char *path = g_canonicalize_filename(glob, "/");
    return path_lies_in(path, input) && glob_matches(path + (input[1] ? strlen(input) : 0), place);
}

static bool matches(const CommandLine *flags, char *glob, const char *place) {
    const bool is_match = glob_matches(glob, place) || matches_after_input(flags, glob, place);
    if (is_match)
        g_hash_table_add(flags->matched_globs, glob);
    return is_match;
}

static bool any_matches(const CommandLine *flags, const GPtrArray *globs, const char *place) {
    bool is_match = false;
    for (guint index = 0; index < globs->len; index++) /* all, so that none seems idle */
        is_match |= matches(flags, globs->pdata[index], place);
    return is_match;
}

bool glob_names_shards(const char *glob) {
    const Kind *kind = kind_of(glob);
    return kind && kind->role == ROLE_SHARD;
}

bool selection_excludes(const CommandLine *flags, const char *place) {
    return any_matches(flags, flags->excludes, place);
}

static bool takes_kind(const CommandLine *flags, const Kind *kind) {
    return kind && (kind->role == ROLE_IMAGE ||
                    (kind->role == ROLE_ARRAY && globs_name_arrays(flags->includes)));
}

bool selection_is_input(const CommandLine *flags, const Item *item, bool takes_shards) {
    return item->url || (item->is_shard ? takes_shards : takes_kind(flags, item->kind));
}

static bool is_included(const CommandLine *flags, const Item *item, const char *place) {
    bool has_rule = false, is_match = false;
    for (guint index = 0; index < flags->includes->len; index++) {
        char *glob = flags->includes->pdata[index];
        if (item->is_shard && !glob_names_shards(glob))
            continue;
        is_match |= matches(flags, glob, place);
        has_rule = true;
    }
    return is_match || !has_rule;
}

const char *selection_apply(const CommandLine *flags, Item *item, bool takes_shards) {
    g_autofree char *place = item_place(item);
    if (selection_excludes(flags, place))
        return "it matches --exclude";
    const bool is_input = selection_is_input(flags, item, takes_shards);
    if (is_input && is_included(flags, item, place))
        return NULL;
    if (item->url || !any_matches(flags, flags->copies, place))
        return is_input ? "it matches no --include"
               : item->kind && item->kind->role == ROLE_ARRAY
                   ? "arrays count as images only with --include '*.npy'"
                   : "it is not named as an image that prismd reads";
    item->is_copy = true;
    item->is_shard = false;
    return NULL;
}
