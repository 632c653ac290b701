/* The palette and dither primitives, and GIF's LZW, which takes their indices. */
#include "codec/gif/lzw.h"
#include "tests/support/family.h"

/* The indices are compared, and they follow from every colour of the palette. */
static void write_indexing(GString *query, GRand *random) {
    static const char *const SOURCES[] = {"flip", "blur:6", "pixelate:16", "threshold:128",
                                          "box:30&op=round:40"};
    g_string_append_printf(query, "%s&format=%s&colors=%d",
                           SOURCES[between(random, 0, G_N_ELEMENTS(SOURCES) - 1)],
                           g_rand_boolean(random) ? "gif" : "png",
                           (int)mostly_small(random, 2, PALETTE_MAX_COLOURS + 0.9));
}

static void assert_round_trip(const Image *indices, int32_t root_bits) {
    FileBuffer blocks = {0};
    LzwPicture picture;
    const size_t width = (size_t)indices->width, pixels = width * (size_t)indices->height;
    uint8_t roots[PALETTE_MAX_COLOURS];
    for (size_t index = 0; index < sizeof roots; index++)
        roots[index] = (uint8_t)index;
    assert_true(lzw_encode(indices, roots, root_bits, &blocks, NULL));
    assert_in_range(blocks.size, 1, lzw_largest_size(indices));
    assert_true(
        lzw_decode((Encoded){blocks.data, blocks.size}, root_bits, pixels + 1, &picture, NULL));
    assert_int_equal(picture.count, pixels);
    for (int32_t y = 0; y < indices->height; y++)
        assert_memory_equal(picture.indices + (size_t)y * width, image_row(indices, 0, y), width);
    g_free(picture.memory);
    g_free(blocks.data);
}

static void lzw_gives_back_noise_and_runs(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    for (int32_t left = rig_batches(200); left > 0; left--) {
        Image indices = image_planar(awkward_side(random), awkward_side(random), 1, SAMPLE_U8);
        g_autofree uint8_t *samples = indices.data = g_malloc(image_bytes(&indices));
        const int32_t root_bits = between(random, 2, 8),
                      run = (int32_t)mostly_small(random, 1, 9999);
        for (size_t byte = 0; byte < image_bytes(&indices); byte++)
            samples[byte] = byte > 0 && between(random, 1, run) > 1
                                ? samples[byte - 1]
                                : (uint8_t)between(random, 0, (1 << root_bits) - 1);
        assert_round_trip(&indices, root_bits);
    }
}

/* Some writers never clear a full table. This stream is all roots. */
static void lzw_goes_on_with_a_full_table(void **state G_GNUC_UNUSED) {
    enum { COUNT = 9000, ROOT_BITS = 2 };
    g_autoptr(GByteArray) blocks = g_byte_array_new();
    uint32_t bits = 0, held = 0;
    for (uint32_t index = 0; index < COUNT + 2; index++) {
        bits |= index % 3 << held;
        for (held += MIN(g_bit_storage(5 + index), 12); held >= 8; held -= 8, bits >>= 8)
            g_byte_array_append(blocks, (const uint8_t[]){1, (uint8_t)bits}, 2);
    }
    LzwPicture picture;
    assert_true(lzw_decode((Encoded){blocks->data, blocks->len}, ROOT_BITS, COUNT, &picture, NULL));
    assert_int_equal(picture.count, COUNT);
    for (uint32_t index = 0; index < COUNT; index++)
        assert_int_equal(picture.indices[index], index % 3);
    g_free(picture.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lzw_gives_back_noise_and_runs),
        cmocka_unit_test(lzw_goes_on_with_a_full_table),
        FAMILY("palettes", write_indexing),
        {"strips: GPU equals CPU", gpu_equals_cpu, NULL, NULL,
         &(Family){write_indexing, .strips = true}},
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
