/* The GPU's PNG decoder against libpng. TEST_BATCHES sets the number of random batches. */
#include "tests/support/decoder_cases.h"
#include "tests/support/png_samples.h"
#include "tests/support/rig.h"

#include <png.h>
#include <setjmp.h>
#include <stdarg.h>
#include <zlib.h>

#include <cmocka.h>

static void check_recipe(PngRecipe recipe, Expectation expectation) {
    g_autofree char *name = png_recipe_name(&recipe);
    g_autoptr(GByteArray) file = png_sample(&recipe);
    cases_add(name, file, 1, expectation);
}

static PngRecipe usual_recipe(int32_t width, int32_t height) {
    return (PngRecipe){width,
                       height,
                       PNG_COLOR_TYPE_RGB,
                       8,
                       .filter = ANY_FILTER,
                       .level = 6,
                       .memory_level = 8,
                       .window_bits = MAX_WBITS,
                       .chunk_bytes = 8192};
}

static void random_files_decode_as_in_libpng(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    for (int32_t index = 0; index < BATCH_FILES * rig_batches(16); index++) {
        const PngRecipe recipe = png_random_recipe(random, index % 16 ? 120 : 600);
        check_recipe(recipe, MUST_DECODE);
    }
    cases_finish();
}

static void long_rows_and_long_columns_decode(void **state G_GNUC_UNUSED) {
    for (PngRows rows = 0; rows < ROWS_COUNT; rows++) {
        PngRecipe wide = usual_recipe(2100, 270), narrow = usual_recipe(1, 3000);
        wide.rows = narrow.rows = rows;
        check_recipe(wide, MUST_DECODE);
        check_recipe(narrow, MUST_DECODE);
    }
    cases_finish();
}

static void check_stream(const char *name, const PngRecipe *recipe, const GByteArray *stream,
                         Expectation expectation) {
    g_autoptr(GByteArray) file = png_sample_file(recipe, stream);
    cases_add(name, file, 1, expectation);
}

static void check_rows(const char *name, const PngRecipe *recipe, const GByteArray *rows) {
    g_autoptr(GByteArray) stream = png_sample_stream(recipe, rows);
    check_stream(name, recipe, stream, MUST_HAND_BACK);
}

static void each_flaw_is_handed_back(void **state G_GNUC_UNUSED) {
    PngRecipe recipe = usual_recipe(200, 100);
    g_autoptr(GByteArray) rows = png_sample_rows(&recipe);
    g_autoptr(GByteArray) stream = png_sample_stream(&recipe, rows);
    g_autoptr(GByteArray) file = png_sample_file(&recipe, stream);
    file->data[file->len - 13] ^= 1;
    cases_add("a wrong CRC", file, 1, MUST_HAND_BACK);
    stream->data[stream->len - 1] ^= 1;
    check_stream("a wrong Adler-32", &recipe, stream, MUST_HAND_BACK);
    stream->data[stream->len - 1] ^= 1;
    stream->data[0] = 0x08;
    stream->data[1] = 0x1d;
    check_stream("a window too small for its matches", &recipe, stream, MUST_HAND_BACK);
    recipe.height = 99;
    check_rows("a row too many", &recipe, rows);
    recipe.height = 101;
    check_rows("a row too few", &recipe, rows);
    recipe.height = 100;
    rows->data[0] = ANY_FILTER;
    check_rows("an unknown filter", &recipe, rows);
    cases_finish();
}

static void thousands_of_tiny_blocks_are_left_to_a_core(void **state G_GNUC_UNUSED) {
    PngRecipe recipe = usual_recipe(4, 3000);
    recipe.rows_per_flush = 1;
    check_recipe(recipe, MUST_HAND_BACK);
    cases_finish();
}

static void damage(GByteArray *bytes, GRand *random) {
    const guint reach = g_rand_boolean(random) ? MIN(bytes->len, 100) : bytes->len;
    const guint place = (guint)g_rand_int_range(random, 0, (gint32)reach);
    const guint run = (guint)g_rand_int_range(random, 0, (gint32)MIN(bytes->len - place, 300));
    const gint32 kind = g_rand_int_range(random, 0, 5);
    if (kind == 0)
        g_byte_array_set_size(bytes, place + 1);
    else if (kind == 1)
        g_byte_array_remove_range(bytes, place, run);
    else if (kind == 2)
        memset(bytes->data + place, g_rand_boolean(random) ? 0 : (int)g_rand_int(random), run);
    else
        bytes->data[place] ^= (uint8_t)(1 << g_rand_int_range(random, 0, 8));
}

/* The checksums that follow a harm are right, so that it gets as far as it can. */
static void damaged_files_are_handed_back_or_decode_as_in_libpng(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    const int32_t count = BATCH_FILES * rig_batches(cases_run_on_gpu() ? 128 : 64);
    for (int32_t index = 0; index < count; index++) {
        const PngRecipe recipe = png_random_recipe(random, index % 64 ? 60 : 300);
        g_autoptr(GByteArray) rows = png_sample_rows(&recipe);
        if (index % 4 == 0)
            damage(rows, random);
        g_autoptr(GByteArray) stream = png_sample_stream(&recipe, rows);
        if (index % 2 == 1)
            damage(stream, random);
        g_autoptr(GByteArray) file = png_sample_file(&recipe, stream);
        if (index % 4 == 2)
            damage(file, random);
        g_autofree char *name = g_strdup_printf("damaged file %d", index);
        cases_add(name, file, 1, MAY_HAND_BACK);
    }
    assert_in_range(cases_finish(), count / 16, count / 2);
}

/* PngSuite's names for its flawed files start with an x. */
static void check_corpus_file(const char *path, GByteArray *file) {
    cases_add(path, file, 1, strstr(path, "/x") ? MAY_HAND_BACK : MUST_DECODE);
}

static void the_corpus_decodes_as_in_libpng(void **state G_GNUC_UNUSED) {
    cases_visit_corpus(".png", check_corpus_file);
    assert_true(cases_finish() > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_decode_as_in_libpng),
        cmocka_unit_test(long_rows_and_long_columns_decode),
        cmocka_unit_test(each_flaw_is_handed_back),
        cmocka_unit_test(thousands_of_tiny_blocks_are_left_to_a_core),
        cmocka_unit_test(damaged_files_are_handed_back_or_decode_as_in_libpng),
        cmocka_unit_test(the_corpus_decodes_as_in_libpng),
    };
    return cmocka_run_group_tests(tests, cases_open, cases_close);
}
