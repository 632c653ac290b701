#include "ctl/sniff.h"

#include <glib.h>
#include <string.h>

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
