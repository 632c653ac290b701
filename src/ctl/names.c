#include "ctl/names.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const Kind KINDS[] = {
    {".jpg", "jpeg", ROLE_IMAGE},   {".jpeg", "jpeg", ROLE_IMAGE}, {".jpe", "jpeg", ROLE_IMAGE},
    {".jfif", "jpeg", ROLE_IMAGE},  {".png", "png", ROLE_IMAGE},   {".webp", "webp", ROLE_IMAGE},
    {".avif", "avif", ROLE_IMAGE},  {".tif", "tiff", ROLE_IMAGE},  {".tiff", "tiff", ROLE_IMAGE},
    {".gif", NULL, ROLE_IMAGE},     {".heic", NULL, ROLE_IMAGE},   {".heif", NULL, ROLE_IMAGE},
    {".hif", NULL, ROLE_IMAGE},     {".tar", "tar", ROLE_SHARD},   {".tar.gz", NULL, ROLE_SHARD},
    {".tgz", NULL, ROLE_SHARD},     {".tar.xz", NULL, ROLE_SHARD}, {".tar.bz2", NULL, ROLE_SHARD},
    {".tar.zst", NULL, ROLE_SHARD}, {".npy", "npy", ROLE_OTHER},
};

const Kind *kind_of(const char *name) {
    for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
        for (const Kind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++) {
            if (g_ascii_strcasecmp(dot, kind->extension) == 0)
                return kind;
        }
    }
    return NULL;
}

char *stem_of(const char *name) {
    const Kind *kind = kind_of(name);
    return g_strndup(name, strlen(name) - (kind ? strlen(kind->extension) : 0));
}

static bool has_mark(const char *bytes, size_t size, size_t offset, const char *mark) {
    return size >= offset + strlen(mark) && memcmp(bytes + offset, mark, strlen(mark)) == 0;
}

const char *extension_of_bytes(const char *bytes, size_t size) {
    static const struct {
        size_t offset;
        const char *mark, *extension;
    } MARKS[] = {{0, "\xFF\xD8\xFF", ".jpg"}, {0, "\x89PNG", ".png"}, {8, "WEBP", ".webp"},
                 {4, "ftyp", ".avif"},        {0, "II", ".tiff"},     {0, "MM", ".tiff"},
                 {0, "\x93NUMPY", ".npy"}};
    for (size_t index = 0; index < G_N_ELEMENTS(MARKS); index++) {
        if (has_mark(bytes, size, MARKS[index].offset, MARKS[index].mark))
            return MARKS[index].extension;
    }
    return NULL;
}

bool starts_like_archive(const char *bytes, size_t size) {
    static const char *const MARKS[] = {"PK\3\4", "\x1F\x8B", "BZh", "\3757zXZ", "(\xB5/\xFD"};
    for (size_t index = 0; index < G_N_ELEMENTS(MARKS); index++) {
        if (has_mark(bytes, size, 0, MARKS[index]))
            return true;
    }
    return has_mark(bytes, size, 257, "ustar");
}

void complain(const char *message) {
    g_autoptr(GString) line = g_string_new("prismctl: ");
    while (*message) {
        gunichar character = g_utf8_get_char_validated(message, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(line, character);
            message = g_utf8_next_char(message);
        } else {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*message++);
        }
    }
    (void)fprintf(stderr, "%s\n", line->str);
}

bool fail_on_file(GError **error, const char *path) {
    int cause = errno;
    bool is_full = cause == EDQUOT || cause == EFBIG;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(is_full ? ENOSPC : cause), "%s: %s",
                path, g_strerror(cause));
    return false;
}
