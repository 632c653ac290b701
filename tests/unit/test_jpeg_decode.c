/* The GPU's JPEG decoder against libjpeg. Its per-thread code runs on the CPU; with
 * TEST_BACKEND=cuda the kernels run instead, batched and sliced. TEST_BATCHES sets the number of
 * random batches. */
#include "tests/support/jpeg_rig.h"
#include "tests/support/jpeg_samples.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { BATCH_FILES = 32 };

typedef enum { MUST_DECODE, MAY_HAND_BACK, MUST_HAND_BACK } Expectation;

typedef struct {
    char *name;
    GByteArray *file;
    int32_t reduction;
    Expectation expectation;
    Rig *rig;
} Case;

static Queue *gpu_queue;
static Case cases[BATCH_FILES];
static int32_t case_count, batch_count, decoded_count;

static Encoded encoded(const GByteArray *file) {
    return (Encoded){file->data, file->len};
}

static void judge(const Case *one, uint32_t irregularity, const Image *planes) {
    if (one->expectation == (irregularity ? MUST_DECODE : MUST_HAND_BACK))
        fail_msg("%s, at 1/%d: irregularity %u", one->name, one->reduction, irregularity);
    if (!irregularity && !jpeg_model_agrees(encoded(one->file), one->reduction, planes))
        fail_msg("%s, at 1/%d: libjpeg disagrees", one->name, one->reduction);
    decoded_count += !irregularity;
}

static void case_clear(Case *one) {
    if (one->rig)
        rig_free(one->rig);
    g_free(one->name);
    g_byte_array_unref(one->file);
}

static void finish_batch(void) {
    Rig *rigs[BATCH_FILES];
    int32_t count = case_count;
    case_count = 0;
    for (int32_t index = 0; index < count; index++)
        rigs[index] = cases[index].rig;
    if (count > 0)
        rig_run(gpu_queue, rigs, count, batch_count++ % 2 ? 1 : 100);
    for (int32_t index = 0; index < count; index++) {
        Image planes = rig_result(rigs[index]);
        judge(&cases[index], graph_irregularity(rigs[index]->plan->graph), &planes);
        case_clear(&cases[index]);
    }
}

/* On the GPU, the verdict waits for finish_batch. */
static void check(const char *name, GByteArray *file, int32_t reduction, Expectation expectation) {
    Case one = {g_strdup(name), g_byte_array_ref(file), reduction, expectation, NULL};
    JpegLowering lowering = jpeg_model_lower(encoded(file), reduction);
    if (lowering.graph && gpu_queue) {
        one.rig = jpeg_rig_new(gpu_queue->backend, lowering);
        cases[case_count++] = one;
        if (case_count == BATCH_FILES)
            finish_batch();
        return;
    }
    Image planes = lowering.planes.image;
    g_autofree uint8_t *pixels = g_malloc(image_bytes(&planes));
    planes.data = pixels;
    judge(&one, lowering.graph ? jpeg_model_decode(encoded(file), &lowering, &planes) : UINT32_MAX,
          &planes);
    graph_free(lowering.graph);
    case_clear(&one);
}

static void check_recipe(JpegRecipe recipe, int32_t reduction, Expectation expectation) {
    g_autofree char *name = jpeg_recipe_name(&recipe);
    g_autoptr(GByteArray) file = jpeg_sample(&recipe);
    check(name, file, reduction, expectation);
}

static int32_t random_files(int32_t usual_batches) {
    return BATCH_FILES * rig_batches(usual_batches);
}

static JpegRecipe usual_recipe(int32_t width, int32_t height) {
    return (JpegRecipe){width, height, 90, SCENE_PHOTO, .luma = {2, 2}, .chroma = {1, 1}};
}

static void random_files_decode_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int32_t index = 0; index < random_files(20); index++) {
        JpegRecipe recipe = jpeg_random_recipe(random, index % 16 ? 150 : 700);
        /* Blocks that never end early give a walk nothing to fall into step by. */
        bool is_dense = recipe.scene == SCENE_NOISE && recipe.quality > 80;
        check_recipe(recipe, 1 << g_rand_int_range(random, 0, 4),
                     is_dense ? MAY_HAND_BACK : MUST_DECODE);
    }
    finish_batch();
}

static void chroma_is_right_at_the_edges_of_tiny_images(void **state G_GNUC_UNUSED) {
    for (int32_t index = 0; index < 18 * 3; index++) {
        JpegRecipe recipe = usual_recipe(1 + index / 3, 18 - index / 3);
        recipe.scene = SCENE_NOISE;
        recipe.luma = (JpegSampling){index % 3 ? 2 : 1, index % 3 == 1 ? 1 : 2};
        for (int32_t reduction = 1; reduction <= 8; reduction *= 2)
            check_recipe(recipe, reduction, MUST_DECODE);
    }
    finish_batch();
}

static void flat_areas_and_quality_100_stay_on_the_gpu(void **state G_GNUC_UNUSED) {
    for (Codes codes = 0; codes < CODES_COUNT; codes++) {
        JpegRecipe recipe = usual_recipe(2500, 1700);
        recipe.codes = codes;
        recipe.scene = SCENE_ON_WHITE;
        check_recipe(recipe, 8, MUST_DECODE);
        recipe.scene = SCENE_FLAT;
        recipe.luma = (JpegSampling){1, 1};
        check_recipe(recipe, 8, MUST_DECODE);
        recipe = usual_recipe(640, 480);
        recipe.codes = codes;
        recipe.quality = 100;
        check_recipe(recipe, 1, MUST_DECODE);
    }
    finish_batch();
}

static void only_the_picture_has_to_be_whole(void **state G_GNUC_UNUSED) {
    for (int32_t restart_interval = 0; restart_interval < 2; restart_interval++) {
        JpegRecipe recipe = usual_recipe(400, 300);
        recipe.restart_interval = restart_interval;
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
            check(cuts[index].name, file, 1, cuts[index].expectation);
        }
    }
    finish_batch();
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
    check("one MCU, and then only restarts", file, 1, MUST_HAND_BACK);
    finish_batch();
}

static void other_kinds_need_libjpeg(void **state G_GNUC_UNUSED) {
    JpegRecipe recipe = usual_recipe(64, 64);
    recipe.progressive = true;
    check_recipe(recipe, 1, MUST_HAND_BACK);
    recipe = usual_recipe(64, 64);
    recipe.luma = (JpegSampling){4, 1};
    check_recipe(recipe, 1, MUST_HAND_BACK);
    finish_batch();
}

static void damaged_files_are_handed_back_or_decode_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int32_t count = random_files(gpu_queue ? 128 : 64);
    decoded_count = 0;
    for (int32_t index = 0; index < count; index++) {
        JpegRecipe recipe = jpeg_random_recipe(random, index % 64 ? 90 : 600);
        g_autoptr(GByteArray) file = jpeg_sample(&recipe);
        for (int32_t harms = index % 4 ? 1 : 3; harms > 0; harms--)
            jpeg_damage(file, random);
        g_autofree char *name = g_strdup_printf("damaged file %d", index);
        check(name, file, 1 << g_rand_int_range(random, 0, 4), MAY_HAND_BACK);
    }
    finish_batch();
    assert_in_range(decoded_count, count / 16, count - count / 16);
}

static void check_folder(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        char *data;
        size_t size;
        check_folder(child);
        if (!g_str_has_suffix(name, ".jpg") || !g_file_get_contents(child, &data, &size, NULL))
            continue;
        g_autoptr(GByteArray) file = g_byte_array_new_take((uint8_t *)data, size);
        g_autoptr(Graph) graph = jpeg_model_lower(encoded(file), 1).graph;
        /* The CPU takes long over a large photograph. */
        int32_t first = gpu_queue || size < 200000 ? 1 : 8;
        for (int32_t reduction = first; graph && reduction <= 8; reduction *= 2)
            check(child, file, reduction, MUST_DECODE);
    }
}

static void the_corpus_decodes_as_in_libjpeg(void **state G_GNUC_UNUSED) {
    const char *corpus = g_getenv("TEST_CORPUS");
    if (!corpus)
        skip();
    decoded_count = 0;
    check_folder(corpus);
    finish_batch();
    assert_true(decoded_count > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_decode_as_in_libjpeg),
        cmocka_unit_test(chroma_is_right_at_the_edges_of_tiny_images),
        cmocka_unit_test(flat_areas_and_quality_100_stay_on_the_gpu),
        cmocka_unit_test(only_the_picture_has_to_be_whole),
        cmocka_unit_test(empty_restart_intervals_are_handed_back),
        cmocka_unit_test(other_kinds_need_libjpeg),
        cmocka_unit_test(damaged_files_are_handed_back_or_decode_as_in_libjpeg),
        cmocka_unit_test(the_corpus_decodes_as_in_libjpeg),
    };
    g_autoptr(Backend) gpu = rig_open_gpu();
    gpu_queue = gpu ? gpu->open_queue(gpu, false, NULL) : NULL;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (gpu)
        gpu->close_queue(gpu_queue);
    return failures;
}
