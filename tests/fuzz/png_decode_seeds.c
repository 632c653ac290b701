/* Writes small PNG files of many kinds into the current folder, for the fuzzer to start from. */
#include "tests/fuzz/seed.h"
#include "tests/support/png_samples.h"

enum { SEEDS = 100, LONGEST_SIDE = 48 };

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int index = 0; index < SEEDS; index++) {
        PngRecipe recipe = png_random_recipe(random, LONGEST_SIDE);
        g_autoptr(GByteArray) file = png_sample(&recipe);
        save_seed_bytes(file->data, file->len);
    }
    return 0;
}
