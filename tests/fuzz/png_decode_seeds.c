/* Writes small PNG files of many kinds into the current folder, for the fuzzer to start from. */
#include "tests/support/png_samples.h"

enum { SEEDS = 100, LONGEST_SIDE = 48 };

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int index = 0; index < SEEDS; index++) {
        PngRecipe recipe = png_random_recipe(random, LONGEST_SIDE);
        g_autoptr(GByteArray) file = png_sample(&recipe);
        g_autofree char *name = g_strdup_printf("seed-%d.png", index);
        GError *error = NULL;
        if (!g_file_set_contents_full(name, (const char *)file->data, file->len,
                                      G_FILE_SET_CONTENTS_NONE, 0666, &error))
            g_error("%s", error->message);
    }
    return 0;
}
