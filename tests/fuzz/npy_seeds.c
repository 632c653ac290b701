/* Writes small arrays into the current folder, for the fuzzer to start from. */
#include "tests/fuzz/seed.h"

enum { DATA_BYTES = 8 * 6 * 6 * 5 };

int main(void) {
    static const char *const TYPES[] = {"|b1", "|u1", ">u2", "<i2", "<f2", "<f4", ">f8"};
    static const char *const SHAPES[] = {"2, 3", "2, 3, 4", "3, 2, 5", "6, 6, 5", "2, 1, 5, 5"};
    for (size_t index = 0; index < G_N_ELEMENTS(TYPES) * G_N_ELEMENTS(SHAPES); index++) {
        g_autofree char *text =
            g_strdup_printf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n",
                            TYPES[index % G_N_ELEMENTS(TYPES)], index % 3 ? "False" : "True",
                            SHAPES[index % G_N_ELEMENTS(SHAPES)]);
        g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\0\0", 10);
        file->str[8] = (char)strlen(text);
        g_string_append(file, text);
        for (int offset = 0; offset < DATA_BYTES; offset++)
            g_string_append_c(file, (char)(offset * 7));
        save_seed_bytes(file->str, file->len);
    }
    return 0;
}
