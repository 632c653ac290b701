/* Writes small JPEG files of many kinds into the current folder, for the fuzzer to start from. */
#include "tests/fuzz/seed.h"
#include "tests/support/jpeg_samples.h"

enum { SEEDS = 100, LONGEST_SIDE = 48 };

int main(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int index = 0; index < SEEDS; index++) {
        JpegRecipe recipe = jpeg_random_recipe(random, LONGEST_SIDE);
        g_autoptr(GByteArray) file = jpeg_sample(&recipe);
        save_seed_bytes(file->data, file->len);
    }
    return 0;
}
