#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_BREAK_SPACE "\xC2\xA0"

static bool check_file(const char *path, size_t most_mebibytes, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, ERROR_BAD_SETTING, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_BAD_SETTING, "it is not a regular file");
    return (size_t)status.st_size <= most_mebibytes << 20 ||
           fail(error, ERROR_BAD_SETTING, "it is larger than the limit of %zu MiB", most_mebibytes);
}

GBytes *file_read_within(const char *path, size_t most_mebibytes, GError **error) {
    char *bytes = NULL;
    size_t length = 0;
    if (check_file(path, most_mebibytes, error) &&
        g_file_get_contents(path, &bytes, &length, error))
        return g_bytes_new_take(bytes, length);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

char **text_split_lines(const char *text, size_t length, GError **error) {
    if (memchr(text, '\0', length)) {
        fail(error, ERROR_BAD_SETTING,
             "line 1: the file holds zero bytes, as UTF-16 does; save it as UTF-8");
        return NULL;
    }
    g_autoptr(GString) plain = g_string_new_len(text, (gssize)length);
    g_string_replace(plain, BYTE_ORDER_MARK, "", 0);
    g_string_replace(plain, NO_BREAK_SPACE, " ", 0);
    g_string_replace(plain, "\r\n", "\n", 0);
    return g_strsplit_set(plain->str, "\r\n", -1);
}

size_t byte_order_mark_length(const char *text, size_t length) {
    const size_t mark = strlen(BYTE_ORDER_MARK);
    return length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
}

bool write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t written = 0; written < size;) {
        const ssize_t count = write(descriptor, (const char *)bytes + written, size - written);
        if (count < 0)
            return false;
        written += (size_t)count;
    }
    return true;
}
