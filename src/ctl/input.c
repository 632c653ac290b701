#include "ctl/input.h"

#include "ctl/complain.h"

#include <stdio.h>
#include <string.h>

GString *input_read(const char *path, GError **error) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file) {
        fail_on_file(error, path);
        return NULL;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[1 << 16];
    while (!feof(file) && !ferror(file))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    bool whole = !ferror(file) || fail_on_file(error, path);
    if (file != stdin)
        (void)fclose(file);
    return whole ? g_steal_pointer(&bytes) : NULL;
}
