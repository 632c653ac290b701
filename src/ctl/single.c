#include "ctl/single.h"

#include "base/file.h"
#include "ctl/errors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool spool(Single *single, int source, const char *shown, GError **error) {
    g_autofree char *path = NULL;
    if ((single->input = g_file_open_tmp("prismctl-XXXXXX", &path, error)) < 0)
        return false;
    unlink(path);
    char block[1 << 16];
    for (ssize_t size; (size = read(source, block, sizeof block)) != 0;) {
        if (size < 0)
            return fail_on_file(error, shown);
        if (!write_all(single->input, block, (size_t)size))
            return fail_on_file(error, g_get_tmp_dir());
    }
    return true;
}

static bool open_input(Single *single, const char *path, GError **error) {
    bool is_standard = strcmp(path, "-") == 0;
    int source = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0 || fstat(source, &single->identity) != 0)
        return fail_on_file(error, path);
    if (S_ISREG(single->identity.st_mode) && lseek(source, 0, SEEK_CUR) == 0) {
        single->input = source;
        return true;
    }
    bool spooled = isatty(source)
                       ? fail(error, ERROR_BAD_SETTING, "the input is a terminal; pipe an image in")
                       : spool(single, source, path, error);
    close(source);
    return spooled;
}

static bool check_is_not_input(const Single *single, const struct stat *status, const char *name,
                               GError **error) {
    return !S_ISREG(status->st_mode) || status->st_dev != single->identity.st_dev ||
           status->st_ino != single->identity.st_ino ||
           fail(error, ERROR_BAD_SETTING,
                "%s is the input, which is never overwritten; name another output", name);
}

bool single_check_output(const Single *single, const Folder *folder, const char *name,
                         GError **error) {
    struct stat status;
    return fstatat(folder->output, name, &status, 0) != 0 ||
           check_is_not_input(single, &status, name, error);
}

static bool open_stream(Single *single, const char *path, GError **error) {
    single->stream = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
    struct stat status;
    if (single->stream < 0 || fstat(single->stream, &status) != 0)
        return fail_on_file(error, path);
    if (isatty(single->stream))
        return fail(error, ERROR_BAD_SETTING, "the output is a terminal; name a file, or pipe it");
    return check_is_not_input(single, &status, path, error);
}

static bool choose_format(Single *single, const char *name, bool is_shard, bool has_format,
                          GError **error) {
    const Kind *kind = kind_of(name);
    const char *format = kind ? kind->format : NULL;
    bool is_bare = !strchr(name + 1, '.'), is_tar = g_strcmp0(format, "tar") == 0;
    if (is_shard)
        return is_bare || is_tar ||
               fail(error, ERROR_BAD_SETTING,
                    "%s: an archive's result is a plain tar; end the name with .tar", name);
    if (is_bare || has_format)
        return true;
    single->format = format;
    return (format && !is_tar) ||
           fail(error, ERROR_BAD_SETTING,
                "%s: end the name with .jpg, .png, .webp, .gif, .avif, .jxl, .tiff or .npy, or "
                "give --format",
                name);
}

/* Returns the path of the output's folder, or "" for a stream. */
static char *place_output(Single *single, const char *path, bool is_shard, bool has_format,
                          GError **error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return open_stream(single, "-", error) ? g_strdup("") : NULL;
    if (exists ? S_ISDIR(status.st_mode) : g_str_has_suffix(path, "/"))
        return g_strdup(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!choose_format(single, name, is_shard, has_format, error) ||
        (exists && !check_is_not_input(single, &status, path, error)))
        return NULL;
    if (exists && !S_ISREG(status.st_mode))
        return open_stream(single, path, error) ? g_strdup("") : NULL;
    /* A link is written through, not replaced. */
    g_autofree char *real = realpath(path, NULL);
    single->name = g_path_get_basename(real ? real : path);
    return g_path_get_dirname(real ? real : path);
}

/* A tar, a zip, or a compressed file. */
static bool starts_like_archive(int file) {
    static const char *const MARKS[] = {"PK\3\4", "\x1F\x8B", "BZh", "\3757zXZ", "(\xB5/\xFD"};
    char start[512] = {0};
    if (pread(file, start, sizeof start - 1, 0) < 0)
        return false;
    for (size_t index = 0; index < G_N_ELEMENTS(MARKS); index++) {
        if (g_str_has_prefix(start, MARKS[index]))
            return true;
    }
    return g_str_has_prefix(start + 257, "ustar");
}

Item *single_open(Single *single, const char *input, const char *output, bool has_format,
                  GError **error) {
    if (!open_input(single, input, error))
        return NULL;
    const Kind *kind = kind_of(input);
    bool is_shard = (kind && kind->role == ROLE_SHARD) || starts_like_archive(single->input);
    g_autofree char *place = place_output(single, output, is_shard, has_format, error);
    if (!place)
        return NULL;
    if (*place && !single->name && strcmp(input, "-") == 0) {
        fail(error, ERROR_BAD_SETTING, "%s is a folder, and the input has no name; name a file",
             output);
        return NULL;
    }
    g_autoptr(Folder) folder = folder_new("", place, "");
    Item *item = item_new(folder, input);
    g_autofree char *name = g_path_get_basename(single->name ? single->name : input);
    g_free(item->base);
    item->base = stem_of(name);
    item->is_shard = is_shard;
    return item;
}

void single_clear(Single *single) {
    if (single->input >= 0)
        close(single->input);
    if (single->stream >= 0)
        close(single->stream);
    g_free(single->name);
}
