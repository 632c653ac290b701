#include "base/kinds.h"

#include <glib.h>
#include <string.h>

static const Kind KINDS[] = {
    {".jpg", "jpeg", ROLE_IMAGE},       {".jpeg", "jpeg", ROLE_IMAGE},
    {".jpe", "jpeg", ROLE_IMAGE},       {".jfif", "jpeg", ROLE_IMAGE},
    {".png", "png", ROLE_IMAGE},        {".webp", "webp", ROLE_IMAGE},
    {".avif", "avif", ROLE_IMAGE},      {".tif", "tiff", ROLE_IMAGE},
    {".tiff", "tiff", ROLE_IMAGE},      {".gif", NULL, ROLE_IMAGE},
    {".heic", NULL, ROLE_IMAGE},        {".heif", NULL, ROLE_IMAGE},
    {".hif", NULL, ROLE_IMAGE},         {".bmp", NULL, ROLE_FOREIGN_IMAGE},
    {".jxl", NULL, ROLE_FOREIGN_IMAGE}, {".jp2", NULL, ROLE_FOREIGN_IMAGE},
    {".tar", "tar", ROLE_SHARD},        {".tar.gz", NULL, ROLE_SHARD},
    {".tgz", NULL, ROLE_SHARD},         {".tar.xz", NULL, ROLE_SHARD},
    {".tar.bz2", NULL, ROLE_SHARD},     {".tar.zst", NULL, ROLE_SHARD},
    {".npy", "npy", ROLE_OTHER},        {".zip", NULL, ROLE_OTHER},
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
