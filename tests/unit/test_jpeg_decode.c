/* The GPU's JPEG decoder against libjpeg. TEST_BATCHES sets the number of random batches. */
#include "tests/support/decoder_cases.h"
#include "tests/support/jpeg_samples.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void check_recipe(JpegRecipe recipe, int32_t reduction, Expectation expectation) {
    g_autofree char *name = jpeg_recipe_name(&recipe);
    g_autoptr(GByteArray) file = jpeg_sample(&recipe);
    cases_add(name, file, reduction, expectation);
}

static int32_t random_files(int32_t usual_batches) {
    return BATCH_FILES * rig_batches(usual_batches);
}

static JpegRecipe usual_recipe(int32_t width, int32_t height) {
    return (JpegRecipe){width, height, 90, SCENE_PHOTO, .luma = {2, 2}, .chroma = {1, 1}};
}

static void random_files_decode_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    for (int32_t index = 0; index < random_files(30); index++) {
        JpegRecipe recipe = jpeg_random_recipe(random, index % 16 ? 150 : 700);
        /* Blocks that never end early give a walk nothing to fall into step by. */
        bool is_dense =
            recipe.scans == SCANS_ONE && recipe.scene == SCENE_NOISE && recipe.quality > 80;
        check_recipe(recipe, 1 << g_rand_int_range(random, 0, 4),
                     is_dense ? MAY_HAND_BACK : MUST_DECODE);
    }
    cases_finish();
}

static void chroma_is_right_at_the_edges_of_tiny_images(void **state G_GNUC_UNUSED) {
    for (int32_t index = 0; index < 18 * 3; index++) {
        JpegRecipe recipe = usual_recipe(1 + index / 3, 18 - index / 3);
        recipe.scene = SCENE_NOISE;
        recipe.luma = (JpegSampling){index % 3 ? 2 : 1, index % 3 == 1 ? 1 : 2};
        for (int32_t reduction = 1; reduction <= 8; reduction *= 2)
            check_recipe(recipe, reduction, MUST_DECODE);
    }
    cases_finish();
}

static void flat_areas_and_quality_100_stay_on_the_gpu(void **state G_GNUC_UNUSED) {
    for (Codes codes = 0; codes < CODES_COUNT; codes++) {
        JpegRecipe recipe = usual_recipe(2500, 1700);
        recipe.codes = codes;
        recipe.scene = SCENE_ON_WHITE;
        check_recipe(recipe, 8, MUST_DECODE);
        recipe.scene = SCENE_FLAT;
        recipe.luma = (JpegSampling){1, 1};
        recipe.scans = (Scans)codes;
        check_recipe(recipe, 8, MUST_DECODE);
        recipe = usual_recipe(640, 480);
        recipe.codes = codes;
        recipe.quality = 100;
        check_recipe(recipe, 1, MUST_DECODE);
    }
    cases_finish();
}

static void only_the_picture_has_to_be_whole(void **state G_GNUC_UNUSED) {
    for (int32_t kind = 0; kind < 3; kind++) {
        JpegRecipe recipe = usual_recipe(400, 300);
        recipe.restart_interval = kind == 1;
        recipe.scans = kind == 2 ? SCANS_USUAL_PROGRESSION : SCANS_ONE;
        g_autoptr(GByteArray) whole = jpeg_sample(&recipe);
        const struct {
            const char *name;
            guint length;
            Expectation expectation;
        } cuts[] = {{"a second picture", 2 * whole->len, MUST_DECODE},
                    {"bytes after EOI", whole->len + 5, MUST_DECODE},
                    {"half an EOI", whole->len - 1, MUST_DECODE},
                    {"no EOI", whole->len - 2, MUST_DECODE},
                    {"a byte short", whole->len - 3, MUST_HAND_BACK},
                    {"cut off", whole->len * 6 / 10, MUST_HAND_BACK}};
        for (size_t index = 0; index < G_N_ELEMENTS(cuts); index++) {
            g_autoptr(GByteArray) file = g_byte_array_new();
            g_byte_array_append(file, whole->data, whole->len);
            g_byte_array_append(file, whole->data, whole->len);
            g_byte_array_set_size(file, cuts[index].length);
            cases_add(cuts[index].name, file, 1, cuts[index].expectation);
        }
    }
    cases_finish();
}

static void empty_restart_intervals_are_handed_back(void **state G_GNUC_UNUSED) {
    JpegRecipe recipe = usual_recipe(160, 160);
    recipe.restart_interval = 1;
    g_autoptr(GByteArray) file = jpeg_sample(&recipe);
    const uint8_t *first = memmem(file->data, file->len, "\xff\xd0", 2);
    assert_non_null(first);
    g_byte_array_set_size(file, (guint)(first - file->data));
    for (int32_t index = 0; index < 1000; index++)
        g_byte_array_append(file, (uint8_t[]){0xff, (uint8_t)(0xd0 + index % 8)}, 2);
    cases_add("one MCU, and then only restarts", file, 1, MUST_HAND_BACK);
    cases_finish();
}

/* libjpeg smooths the blocks of such a file. */
static void a_progression_that_stops_early_is_handed_back(void **state G_GNUC_UNUSED) {
    JpegRecipe recipe = usual_recipe(64, 64);
    recipe.scans = SCANS_USUAL_PROGRESSION;
    g_autoptr(GByteArray) file = jpeg_sample(&recipe);
    guint last_scan = file->len - 2;
    while (memcmp(file->data + last_scan, "\xff\xda", 2) != 0)
        last_scan--;
    file->data[last_scan + 1] = 0xd9;
    cases_add("no last scan", file, 1, MUST_HAND_BACK);
    cases_finish();
}

static void other_kinds_need_libjpeg(void **state G_GNUC_UNUSED) {
    JpegRecipe recipe = usual_recipe(64, 64);
    recipe.luma = (JpegSampling){4, 1};
    check_recipe(recipe, 1, MUST_HAND_BACK);
    cases_finish();
}

static void damaged_files_are_handed_back_or_decode_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed() + 1);
    int32_t count = random_files(cases_run_on_gpu() ? 128 : 64);
    for (int32_t index = 0; index < count; index++) {
        JpegRecipe recipe = jpeg_random_recipe(random, index % 64 ? 90 : 600);
        g_autoptr(GByteArray) file = jpeg_sample(&recipe);
        for (int32_t harms = index % 4 ? 1 : 3; harms > 0; harms--)
            jpeg_damage(file, random);
        g_autofree char *name = g_strdup_printf("damaged file %d", index);
        cases_add(name, file, 1 << g_rand_int_range(random, 0, 4), MAY_HAND_BACK);
    }
    assert_in_range(cases_finish(), count / 16, count - count / 16);
}

static void check_corpus_file(const char *path, GByteArray *file) {
    /* The CPU takes long over a large photograph. */
    const int32_t first = cases_run_on_gpu() || file->len < 200000 ? 1 : 8;
    for (int32_t reduction = first; reduction <= 8; reduction *= 2)
        cases_add(path, file, reduction, MUST_DECODE);
}

static void the_corpus_decodes_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    cases_visit_corpus(".jpg", check_corpus_file);
    assert_true(cases_finish() > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_decode_as_in_libjpeg),
        cmocka_unit_test(chroma_is_right_at_the_edges_of_tiny_images),
        cmocka_unit_test(flat_areas_and_quality_100_stay_on_the_gpu),
        cmocka_unit_test(only_the_picture_has_to_be_whole),
        cmocka_unit_test(empty_restart_intervals_are_handed_back),
        cmocka_unit_test(a_progression_that_stops_early_is_handed_back),
        cmocka_unit_test(other_kinds_need_libjpeg),
        cmocka_unit_test(damaged_files_are_handed_back_or_decode_as_in_libjpeg),
        cmocka_unit_test(the_corpus_decodes_as_in_libjpeg),
    };
    return cmocka_run_group_tests(tests, cases_open, cases_close);
}
