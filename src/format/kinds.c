#include "format/kinds.h"

#include "format/format.h"

enum { ARCHIVE_KINDS = 7 };

/* The images follow the archives, and an empty entry ends the list. */
static Kind kinds[ARCHIVE_KINDS + FORMAT_COUNT * FORMAT_MAX_EXTENSIONS + 1] = {
    {".tar", "tar", ROLE_SHARD},   {".tar.gz", NULL, ROLE_SHARD},  {".tgz", NULL, ROLE_SHARD},
    {".tar.xz", NULL, ROLE_SHARD}, {".tar.bz2", NULL, ROLE_SHARD}, {".tar.zst", NULL, ROLE_SHARD},
    {".zip", NULL, ROLE_OTHER},
};

__attribute__((constructor)) static void list_images(void) {
    Kind *next = kinds + ARCHIVE_KINDS;
    for (const FormatInfo *format = FORMATS; format < FORMATS + FORMAT_COUNT; format++) {
        const Role role = format == &FORMATS[FORMAT_NPY] ? ROLE_ARRAY
                          : format->is_read              ? ROLE_IMAGE
                                                         : ROLE_FOREIGN_IMAGE;
        for (size_t index = 0; index < FORMAT_MAX_EXTENSIONS && format->extensions[index]; index++)
            *next++ =
                (Kind){format->extensions[index], format->is_written ? format->name : NULL, role};
    }
}

const Kind *kind_of(const char *name) {
    for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
        for (const Kind *kind = kinds; kind->extension; kind++) {
            if (g_ascii_strcasecmp(dot, kind->extension) == 0)
                return kind;
        }
    }
    return NULL;
}

bool globs_name_arrays(const GPtrArray *globs) {
    for (guint index = 0; index < globs->len; index++) {
        const Kind *kind = kind_of(globs->pdata[index]);
        if (kind && kind->role == ROLE_ARRAY)
            return true;
    }
    return false;
}

char *stem_of(const char *name) {
    const Kind *kind = kind_of(name);
    return g_strndup(name, strlen(name) - (kind ? strlen(kind->extension) : 0));
}
