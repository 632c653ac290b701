#include "config/filter_folder.h"

#include "base/file.h"
#include "base/log.h"
#include "cuda/cuda.h"

#include <string.h>

#define EXTENSION ".cu"

enum { FILTER_MAX_MEBIBYTES = 1 };

static bool check_filter_name(const Site *site, const char *name, const char *path,
                              GError **error) {
    if (g_ascii_strcasecmp(name, site_watermarks(site)->name) == 0 || site_find_filter(site, name))
        return fail(error, ERROR_BAD_SETTING,
                    "%s: there is already an operation called %s; rename the file", path, name);
    if (operation_find(OPERATIONS, name, NULL))
        log_line(LOG_LEVEL_WARNING,
                 "%s takes the place of the built-in operation %s; rename the file to have both",
                 path, name);
    if (site_check_name(name, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

/* Without a GPU, compiling serves only to find mistakes. */
static bool compile_and_load(SiteFilterOperation *operation, Engine *engine, GError **error) {
    const Backend *backend = engine_device(engine, 0);
    g_autoptr(GError) absence = NULL;
    if (!backend->load_filter && !cuda_find_compiler(&absence)) {
        log_line(LOG_LEVEL_WARNING, "%s is listed, but its code is not checked: %s",
                 operation->path, absence->message);
        return true;
    }
    for (int32_t index = 0; (backend = engine_device(engine, index)); index++) {
        g_autoptr(GBytes) module =
            cuda_compile_filter(operation->path, operation->code,
                                backend->load_filter ? &backend->device : NULL, error);
        if (!module ||
            (backend->load_filter && !engine_load_filter(engine, index, operation, module, error)))
            return false;
    }
    return true;
}

static SiteFilterOperation *load_file(const char *name, const char *path, Engine *engine,
                                      SiteFilterOperation *last_good, GError **error) {
    g_autoptr(GBytes) file = file_read_within(path, FILTER_MAX_MEBIBYTES, error);
    if (!file)
        return NULL;
    if (last_good && g_str_equal(name, last_good->operation.name) &&
        g_bytes_equal(file, last_good->file))
        return site_filter_operation_ref(last_good);
    g_autoptr(SiteFilterOperation) operation = site_filter_operation_new(name, path, file, error);
    if (!operation || !compile_and_load(operation, engine, error))
        return NULL;
    log_line(LOG_LEVEL_INFO, "loaded the filter %s from %s", name, path);
    return g_steal_pointer(&operation);
}

static bool add_file(Site *site, const char *folder, const char *file_name, Engine *engine,
                     const Site *previous, GError **error) {
    g_autofree char *path = g_build_filename(folder, file_name, NULL);
    FilterEntry entry = {
        .name = g_utf8_make_valid(file_name, (gssize)(strlen(file_name) - strlen(EXTENSION)))};
    g_autoptr(GError) fault = NULL;
    if (check_filter_name(site, entry.name, path, &fault)) {
        const FilterEntry *earlier = site_find_filter(previous, entry.name);
        SiteFilterOperation *last_good = earlier ? earlier->operation : NULL;
        entry.operation = load_file(entry.name, path, engine, last_good, &fault);
        if (fault && last_good)
            entry.operation = site_filter_operation_ref(last_good);
    }
    entry.fault = fault ? g_utf8_make_valid(fault->message, -1) : NULL;
    site_add_filter(site, entry);
    /* As a mistake in the settings, so that systemd does not try the same file for ever. */
    if (g_error_matches(fault, PRISMD_ERROR, ERROR_DEVICE))
        return fail(error, ERROR_BAD_SETTING, "%s", entry.fault);
    if (fault)
        log_line(LOG_LEVEL_ERROR, "%s%s", entry.fault,
                 entry.operation ? " (the last good version stays in use)" : "");
    return true;
}

/* Editors and file managers leave hidden files, and backups with other endings. */
static bool is_filter(const char *file_name) {
    const char *extension = strrchr(file_name, '.');
    return *file_name != '.' && extension && g_ascii_strcasecmp(extension, EXTENSION) == 0;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool site_add_filter_folder(Site *site, const char *folder, Engine *engine, const Site *previous,
                            GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (!listing)
        return fail(error, ERROR_BAD_SETTING, "filters-dir: %s", cause->message);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (is_filter(name))
            g_ptr_array_add(names, g_strdup(name));
        else if (*name != '.')
            log_line(LOG_LEVEL_INFO, "passing over %s in %s, since it does not end in " EXTENSION,
                     name, folder);
    }
    g_ptr_array_sort(names, compare_names);
    for (guint index = 0; index < names->len; index++) {
        if (!add_file(site, folder, names->pdata[index], engine, previous, error))
            return false;
    }
    return true;
}
