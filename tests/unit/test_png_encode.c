/* The GPU's PNG encoder writes valid files of the right pixels. Its per-thread functions run on the
 * CPU; with TEST_BACKEND=cuda its kernels must also give their bytes, batched, whole and sliced.
 * TEST_SEED chooses other cases. */
#include "image/stream.h"
#include "kernels/png_encode/huffman.h"
#include "tests/support/pictures.h"
#include "tests/support/png_encoder_model.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <zlib.h>

#include <cmocka.h>

static Queue *gpu_queue;
static GRand *generator;

static int32_t between(int32_t low, int32_t high) {
    return g_rand_int_range(generator, low, high + 1);
}

static const StreamHeader *header_of(const Image *stream) {
    return (const StreamHeader *)stream->data;
}

static size_t used_row_bytes(const Image *pixels) {
    return (size_t)pixels->width * (size_t)(pixels->channels * bytes_of_type(pixels->type));
}

static uint32_t number_at(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)(bytes[1] << 16 | bytes[2] << 8 | bytes[3]);
}

/* A decoder of pixels may overlook these. */
static void assert_checksums(Encoded file, const Image *pixels) {
    g_autoptr(GByteArray) deflated = g_byte_array_new();
    size_t position = 8;
    while (position < file.size) {
        const uint8_t *chunk = file.data + position;
        const uint32_t bytes = number_at(chunk);
        position += PNG_CHUNK_FRAME_BYTES + (size_t)bytes;
        assert_true(position <= file.size);
        assert_int_equal(crc32(0, chunk + 4, bytes + 4), number_at(chunk + 8 + bytes));
        if (memcmp(chunk + 4, "IDAT", 4) == 0)
            g_byte_array_append(deflated, chunk + 8, bytes);
    }
    const size_t expected = (used_row_bytes(pixels) + 1) * (size_t)pixels->height;
    g_autofree uint8_t *rows = g_malloc(expected);
    uLong inflated = expected, consumed = deflated->len;
    assert_int_equal(uncompress2(rows, &inflated, deflated->data, &consumed), Z_OK);
    assert_int_equal(inflated, expected);
    assert_int_equal(consumed, deflated->len);
}

static void assert_holds(const Image *stream, const Image *pixels) {
    const Encoded file = {stream->data + sizeof(StreamHeader), header_of(stream)->bytes};
    assert_true(file.size <= stream_capacity(stream));
    assert_checksums(file, pixels);
    ImageHeader header;
    assert_true(codec_read_header(file, &header, NULL));
    Image decoded = header_shape(&header, 1);
    assert_int_equal(used_row_bytes(&decoded), used_row_bytes(pixels));
    assert_int_equal(decoded.height, pixels->height);
    g_autofree uint8_t *memory = decoded.data = g_malloc(image_bytes(&decoded));
    assert_true(codec_decode(file, &header, 1, &decoded, NULL));
    for (int32_t y = 0; y < pixels->height; y++)
        assert_memory_equal(image_row(&decoded, 0, y), image_row(pixels, 0, y),
                            used_row_bytes(pixels));
}

static void assert_same_stream(const Image *actual, const Image *model, const Image *pixels,
                               Picture picture) {
    const size_t bytes = header_of(model)->bytes;
    const size_t end = sizeof(StreamHeader) + (bytes <= stream_capacity(model) ? bytes : 0);
    /* The header goes last, since a difference in the file says more. */
    for (size_t index = 0; index < end; index++) {
        const size_t at = (index + sizeof(StreamHeader)) % end;
        if (actual->data[at] != model->data[at])
            fail_msg("picture %d, %dx%dx%d of %d bytes: stream byte %zu is %02x on the GPU and "
                     "%02x in the model; the files have %u and %zu bytes",
                     picture, pixels->width, pixels->height, pixels->channels,
                     bytes_of_type(pixels->type), at, actual->data[at], model->data[at],
                     header_of(actual)->bytes, bytes);
    }
}

static void compare_with_gpu(const Image *pixels, const Image *models, size_t capacity,
                             double rounds) {
    Rig *rigs[PICTURE_COUNT];
    const PlanOptions options = {
        .backend = gpu_queue->backend, .encode = true, .hints[0].stream_capacity = capacity};
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        const ImageHeader header = rig_header(pixels[picture]);
        rigs[picture] = rig_new_with("format=png&effort=1", &header, options);
        assert_true(rigs[picture]->plan->results[0].encoded);
        memcpy(rig_input(rigs[picture]).data, pixels[picture].data, image_bytes(&pixels[picture]));
    }
    rig_run(gpu_queue, rigs, PICTURE_COUNT, rounds);
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        const Image actual = rig_result(rigs[picture]);
        assert_same_stream(&actual, &models[picture], &pixels[picture], picture);
        rig_free(rigs[picture]);
    }
}

/* Encodes each kind of picture. A capacity other than 0 is too small for any. */
static void check_shape(Image shape, size_t capacity) {
    Image pixels[PICTURE_COUNT], models[PICTURE_COUNT];
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        pixels[picture] = picture_draw(shape, picture, g_rand_int(generator));
        models[picture] = png_model_encode(&pixels[picture], capacity);
        const Image fitting =
            capacity == 0 ? models[picture]
                          : png_model_encode(&pixels[picture], header_of(&models[picture])->bytes);
        assert_holds(&fitting, &pixels[picture]);
        if (capacity > 0)
            g_free(fitting.data);
    }
    assert_true(header_of(&models[PICTURE_FLAT])->suits_the_cpu || shape.width < 8);
    assert_false(header_of(&models[PICTURE_NOISE])->suits_the_cpu);
    if (gpu_queue) {
        compare_with_gpu(pixels, models, capacity, 1);
        compare_with_gpu(pixels, models, capacity, between(2, 60));
    }
    for (Picture picture = 0; picture < PICTURE_COUNT; picture++) {
        g_free(pixels[picture].data);
        g_free(models[picture].data);
    }
}

static void every_layout_survives(void **state G_GNUC_UNUSED) {
    for (int32_t channels = 1; channels <= IMAGE_MAX_CHANNELS; channels++) {
        for (int32_t bytes = 1; bytes <= 2; bytes++)
            check_shape(
                image_interleaved(between(160, 330) / channels, between(101, 150), channels, bytes),
                0);
    }
}

static void sizes_near_the_edges_of_segments_survive(void **state G_GNUC_UNUSED) {
    static const int32_t EXCESSES[] = {
        0, 1, 3, PNG_STRIP_BYTES, PNG_SEGMENT_BYTES - 1, 32769 - PNG_SEGMENT_BYTES};
    for (size_t index = 0; index < G_N_ELEMENTS(EXCESSES); index++)
        check_shape(image_interleaved(PNG_SEGMENT_BYTES + EXCESSES[index] - 1, 1, 1, SAMPLE_U8), 0);
}

static void thin_images_survive(void **state G_GNUC_UNUSED) {
    check_shape(image_interleaved(1, gpu_queue ? IMAGE_MAX_SIDE : 4000, 3, SAMPLE_U8), 0);
    check_shape(image_interleaved(IMAGE_MAX_SIDE, 2, 1, SAMPLE_U8), 0);
    /* The row above is as far away as a match can be. */
    check_shape(image_interleaved(MAX_DISTANCE - 1, 3, 1, SAMPLE_U8), 0);
}

static void a_stream_that_overflows_names_a_capacity_that_fits(void **state G_GNUC_UNUSED) {
    check_shape(image_interleaved(150, 90, 3, SAMPLE_U8), 64);
}

/* It has more segments than the layout has threads. */
static void a_large_image_survives(void **state G_GNUC_UNUSED) {
    const Image shape = image_interleaved(1400, 1000, 3, SAMPLE_U8);
    if (gpu_queue) {
        check_shape(shape, 0);
        return;
    }
    const Image pixels = picture_draw(shape, PICTURE_BANDS, g_rand_int(generator)),
                stream = png_model_encode(&pixels, 0);
    assert_holds(&stream, &pixels);
    g_free(stream.data);
    g_free(pixels.data);
}

static void codes_stay_complete_at_their_limit(void **state G_GNUC_UNUSED) {
    enum { SIZE = 19 };
    uint32_t counts[SIZE] = {1, 2};
    for (int symbol = 2; symbol < SIZE; symbol++)
        counts[symbol] = counts[symbol - 1] + counts[symbol - 2];
    for (uint32_t limit = 5; limit <= MAX_CODE_BITS; limit++) {
        uint16_t ranks[SIZE], nodes[SIZE], codes[SIZE];
        uint8_t bits[SIZE];
        CodeShape shape;
        const Alphabet alphabet = {SIZE, limit, counts, ranks, nodes, bits, codes, &shape};
        for (uint32_t symbol = 0; symbol < SIZE; symbol++)
            rank_symbol(&alphabet, symbol);
        shape_code(&alphabet);
        for (uint32_t symbol = 0; symbol < SIZE; symbol++)
            give_length(&alphabet, symbol);
        uint32_t space = 0;
        for (int symbol = 0; symbol < SIZE; symbol++) {
            assert_in_range(bits[symbol], 1, limit);
            space += 1u << (limit - bits[symbol]);
        }
        assert_int_equal(space, 1u << limit);
    }
}

static void other_files_are_left_to_the_cpu(void **state G_GNUC_UNUSED) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(GBytes) xmp = g_bytes_new_static("x", 1);
    const struct {
        int32_t side;
        EncodeOptions options;
    } cases[] = {{1, {.effort = 1}},
                 {IMAGE_MAX_SIDE, {.effort = 1}},
                 {500, {.effort = 2}},
                 {500, {.effort = 1, .progressive = true}},
                 {500, {.effort = 1, .metadata.xmp = xmp}}};
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const Image shape = image_planar(cases[index].side, cases[index].side, 3, SAMPLE_U8);
        View planes = graph_add_image(graph, SPACE_WORKSPACE, shape), stream;
        assert_false(
            codec_for(FORMAT_PNG)->lower_encode(graph, planes, &cases[index].options, 0, &stream));
    }
    assert_int_equal(graph_step_count(graph), 0);
}

int main(void) {
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (gpu && !(gpu_queue = gpu->open_queue(gpu, false, NULL)))
        g_error("cannot open a queue on the GPU");
    generator = g_rand_new_with_seed(rig_seed());
    print_message("Encoding on the %s\n", gpu ? "GPU" : "CPU, by the kernels' functions");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_survives),
        cmocka_unit_test(sizes_near_the_edges_of_segments_survive),
        cmocka_unit_test(thin_images_survive),
        cmocka_unit_test(a_stream_that_overflows_names_a_capacity_that_fits),
        cmocka_unit_test(a_large_image_survives),
        cmocka_unit_test(codes_stay_complete_at_their_limit),
        cmocka_unit_test(other_files_are_left_to_the_cpu),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_rand_free(generator);
    if (gpu)
        gpu->close_queue(gpu_queue);
    return failures;
}
