/* The GPU's JPEG encoder writes the CPU's bytes. With TEST_BACKEND=cuda its kernels run, batched
 * and sliced; otherwise their per-thread functions run on the CPU. TEST_SEED and TEST_BATCHES
 * choose other cases, or more of them. */
#include "kernels/jpeg_encode/runs.h"
#include "tests/support/jpeg_encoder_model.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BATCH = 8, CPU_BATCHES = 6, GPU_BATCHES = 60 };

typedef enum {
    PICTURE_NOISE,
    PICTURE_EXTREMES, /* noise of 0 and 255 */
    PICTURE_STRIPES,  /* the largest coefficients, after the longest runs of zeros */
    PICTURE_FLAT,
    PICTURE_GRAIN,  /* a gradient, with grain of every strength */
    PICTURE_PATCH,  /* white but for some rows of noise, which overflow their slots */
    PICTURE_WEAVE,  /* one block over and over, so that scans have correction bits but no symbols */
    PICTURE_SPECKS, /* flat but for a few pixels, so that most segments of a scan are empty */
    PICTURE_COUNT,
} Picture;

typedef struct {
    int32_t width, height, channels;
    Picture picture;
    EncodeOptions options;
    size_t capacity;
    bool must_fit; /* at the first try */
    Image pixels;
} Case;

typedef void (*Adjust)(Case *test, GRand *random);

static Queue *gpu_queue;

static int32_t between(GRand *random, int32_t low, int32_t high) {
    return g_rand_int_range(random, low, high + 1);
}

static uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 15) * 0x9e3779b1;
    return (value ^ value >> 13) * 0x85ebca6b;
}

/* The style chooses from one pixel in a thousand to one in a hundred thousand. */
static bool is_speck(int32_t x, int32_t y, uint32_t style) {
    return scramble((uint32_t)x + 65536 * (uint32_t)y) >> (22 - style % 8) == 1;
}

/* With few coefficients, a run meets its limit of correction bits exactly. */
static uint8_t weave_at(int32_t x, int32_t y, uint32_t style) {
    if (style & 32)
        return (uint8_t)(100 + (x % 8 < 4 ? style / 64 % 32 : 0));
    return (uint8_t)(scramble(style + (uint32_t)(x % 8 + y % 8 * 8)) >> (24 + style / 8 % 4));
}

static uint8_t sample_at(const Case *test, int32_t x, int32_t y, uint32_t style, uint32_t noise) {
    switch (test->picture) {
    case PICTURE_EXTREMES:
        return noise % 2 ? 255 : 0;
    case PICTURE_STRIPES:
        return (x >> style % 5 ^ y >> style / 5 % 5) % 2 ? 255 : (uint8_t)(style & 64 ? 235 : 0);
    case PICTURE_FLAT:
        return (uint8_t)(style % 3 == 0 ? 255 : style);
    case PICTURE_GRAIN:
        return (uint8_t)((uint32_t)(x + 2 * y) / 4 + style + noise % (1u << (x / 24 + y / 16) % 7));
    case PICTURE_PATCH:
        return y / 16 == test->height / 32 ? (uint8_t)noise : 255;
    case PICTURE_WEAVE:
        return is_speck(x, y, style) ? (uint8_t)noise : weave_at(x, y, style);
    case PICTURE_SPECKS:
        return is_speck(x, y, style) ? (uint8_t)noise : (uint8_t)style;
    default:
        return (uint8_t)noise;
    }
}

static void draw(Case *test, GRand *random) {
    test->pixels = image_interleaved(test->width, test->height, test->channels, SAMPLE_U8);
    test->pixels.data = g_malloc(image_bytes(&test->pixels));
    uint32_t noise = g_rand_int(random);
    memset(test->pixels.data, (uint8_t)noise, image_bytes(&test->pixels));
    for (int32_t channel = 0; channel < test->channels; channel++) {
        const uint32_t style = g_rand_int(random);
        for (int32_t y = 0; y < test->height; y++) {
            uint8_t *row = image_row(&test->pixels, 0, y) + channel;
            for (int32_t x = 0; x < test->width; x++) {
                noise = noise * 1664525 + 1013904223;
                row[x * test->channels] = sample_at(test, x, y, style, noise >> 24);
            }
        }
    }
}

static char *query_of(const Case *test) {
    static const char *const SUBSAMPLINGS[] = {"420", "422", "444"};
    return g_strdup_printf(
        "format=jpeg&quality=%d&subsampling=%s&optimize=%s&progressive=%s&effort=%d",
        test->options.quality, SUBSAMPLINGS[test->options.subsampling],
        test->options.optimize ? "true" : "false", test->options.progressive ? "true" : "false",
        MAX(test->options.effort, 1));
}

static void encode_on_gpu(const Case *cases, int32_t count, Image *streams, GRand *random) {
    Rig *rigs[BATCH];
    for (int32_t index = 0; index < count; index++) {
        const Case *test = &cases[index];
        g_autofree char *query = query_of(test);
        ImageHeader header = rig_header(test->pixels);
        PlanOptions options = {.backend = gpu_queue->backend,
                               .encode = true,
                               .hints[0].stream_capacity = test->capacity};
        rigs[index] = rig_new_with(query, &header, options);
        assert_true(rigs[index]->plan->results[0].encoded);
        memcpy(rig_input(rigs[index]).data, test->pixels.data, image_bytes(&test->pixels));
    }
    rig_run(gpu_queue, rigs, count, g_rand_boolean(random) ? 1 : between(random, 2, 60));
    for (int32_t index = 0; index < count; index++) {
        streams[index] = rig_result(rigs[index]);
        streams[index].data = g_memdup2(streams[index].data, image_bytes(&streams[index]));
        rig_free(rigs[index]);
    }
}

static void encode(const Case *cases, int32_t count, Image *streams, GRand *random) {
    if (gpu_queue)
        encode_on_gpu(cases, count, streams, random);
    for (int32_t index = 0; !gpu_queue && index < count; index++)
        streams[index] =
            model_encode(&cases[index].pixels, &cases[index].options, cases[index].capacity);
}

static size_t stream_bytes(const Image *stream) {
    return ((const StreamHeader *)stream->data)->bytes;
}

static void fail_case(const Case *test, const char *problem, size_t number) {
    fail_msg("%dx%dx%d, picture %d, %s, capacity %zu: %s %zu", test->width, test->height,
             test->channels, test->picture, query_of(test), test->capacity, problem, number);
}

static void assert_same_file(const Case *test, const Image *stream) {
    if (stream_bytes(stream) > stream_capacity(stream))
        fail_case(test, "asks for a capacity of", stream_bytes(stream));
    g_autoptr(GBytes) file = codec_encode(&test->pixels, &test->options, NULL);
    size_t size = 0;
    const uint8_t *expected = g_bytes_get_data(file, &size);
    for (size_t index = 0; index < MIN(size, stream_bytes(stream)); index++) {
        if (stream->data[sizeof(StreamHeader) + index] != expected[index])
            fail_case(test, "differs at byte", index);
    }
    if (stream_bytes(stream) != size)
        fail_case(test, "should have a length of", size);
}

/* Returns how many needed a second try. */
static int32_t check_batch(Case *cases, int32_t count, GRand *random) {
    Image streams[BATCH];
    for (int32_t index = 0; index < count; index++)
        draw(&cases[index], random);
    encode(cases, count, streams, random);
    int32_t retries = 0;
    for (int32_t index = 0; index < count; index++) {
        Case *test = &cases[index];
        Image *stream = &streams[index];
        if (!test->must_fit && stream_bytes(stream) > stream_capacity(stream)) {
            test->capacity = stream_bytes(stream);
            g_free(stream->data);
            encode(test, 1, stream, random);
            retries++;
        }
        assert_same_file(test, stream);
        g_free(stream->data);
        g_free(test->pixels.data);
    }
    return retries;
}

static Case random_case(GRand *random) {
    Case test = {.options.format = FORMAT_JPEG};
    test.channels = between(random, 0, 3) ? 3 : 1;
    test.picture = (Picture)between(random, 0, PICTURE_COUNT - 1);
    test.options.quality = between(random, 0, 4) ? between(random, 1, 100) : 100;
    test.options.subsampling = (Subsampling)between(random, 0, 2);
    test.options.optimize = g_rand_boolean(random);
    test.options.progressive = g_rand_boolean(random);
    test.options.effort = between(random, 1, 2);
    return test;
}

/* Runs the usual number of batches times `share`, and returns the number of second tries. */
static int32_t check_family(Adjust adjust, double share) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    int32_t usual = rig_batches(gpu_queue ? GPU_BATCHES : CPU_BATCHES);
    int32_t retries = 0;
    for (int32_t batch = 0; batch < usual * share; batch++) {
        Case cases[BATCH];
        for (int32_t index = 0; index < BATCH; index++) {
            cases[index] = random_case(random);
            adjust(&cases[index], random);
        }
        retries += check_batch(cases, BATCH, random);
    }
    return retries;
}

static void make_tiny(Case *test, GRand *random) {
    test->width = between(random, 0, 7) ? between(random, 1, 33) : 1;
    test->height = between(random, 0, 7) ? between(random, 1, 33) : 1;
    test->must_fit = true;
}

static void make_near_edges(Case *test, GRand *random) {
    static const int32_t EDGES[] = {16, 64, 128, 192, 256, 384};
    test->width = EDGES[between(random, 0, G_N_ELEMENTS(EDGES) - 1)] + between(random, -9, 9);
    test->height = EDGES[between(random, 0, 3)] + between(random, -9, 9);
}

static void make_thin(Case *test, GRand *random) {
    int32_t length = between(random, 0, 7) ? between(random, 700, 9000) : 65500;
    int32_t breadth = between(random, 1, length > 9000 ? 2 : 18);
    bool is_wide = g_rand_boolean(random);
    test->width = is_wide ? length : breadth;
    test->height = is_wide ? breadth : length;
}

static void make_cramped(Case *test, GRand *random) {
    make_near_edges(test, random);
    test->capacity = (size_t)pow(2, g_rand_double_range(random, 0, 15));
}

static void make_woven(Case *test, GRand *random) {
    test->width = between(random, 200, 700);
    test->height = between(random, 200, 400);
    test->picture = between(random, 0, 3) ? PICTURE_WEAVE : PICTURE_SPECKS;
    test->options.progressive = true;
}

static void tiny_images_match_at_the_first_try(void **state G_GNUC_UNUSED) {
    check_family(make_tiny, 4);
}

static void sizes_near_the_edges_of_segments_match(void **state G_GNUC_UNUSED) {
    check_family(make_near_edges, 1);
}

static void thin_images_match(void **state G_GNUC_UNUSED) {
    check_family(make_thin, 0.15);
}

static void a_stream_that_overflows_names_a_capacity_that_fits(void **state G_GNUC_UNUSED) {
    assert_true(check_family(make_cramped, 0.5) > 0);
}

static void runs_that_fill_with_correction_bits_match(void **state G_GNUC_UNUSED) {
    check_family(make_woven, 0.5);
}

static void runs_of_the_greatest_length_match(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    const EncodeOptions options = {FORMAT_JPEG, 85, .progressive = true};
    /* Of 32,767 blocks, of one more, and on a GPU of more than one pass links. */
    Case cases[] = {{217 * 8, 151 * 8, 1, PICTURE_FLAT, .options = options},
                    {256 * 8, 128 * 8, 1, PICTURE_FLAT, .options = options},
                    {8200, 8300, 1, PICTURE_FLAT, .options = options}};
    check_batch(cases, gpu_queue && !g_getenv("TEST_BATCHES") ? 3 : 2, random);
}

/* Only so many symbols give codes that have to be shortened to 16 bits. */
static void a_large_image_matches(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int32_t scale = gpu_queue && !g_getenv("TEST_BATCHES") ? 8 : 1;
    Case cases[3];
    for (int32_t index = 0; index < 3; index++)
        cases[index] = (Case){.width = 751 * scale,
                              .height = 501 * scale,
                              .channels = 3,
                              .picture = PICTURE_GRAIN,
                              .options = {FORMAT_JPEG, index ? 95 : 85, .optimize = index == 1,
                                          .progressive = index == 2, .effort = index == 2 ? 2 : 1},
                              .must_fit = true};
    check_batch(cases, 3, random);
}

/* Stretches of every length, each with its own rates of symbols and of correction bits. */
static void draw_endings(uint8_t *endings, uint32_t count, GRand *random) {
    for (uint32_t block = 0; block < count;) {
        const uint32_t length = 1u << between(random, 0, 17), end = MIN(count, block + length);
        const uint32_t symbols = between(random, 0, 3) ? 0 : UINT32_MAX >> between(random, 0, 12);
        const uint32_t corrected = between(random, 0, 3) ? UINT32_MAX >> between(random, 0, 8) : 0;
        const uint32_t bit_counts = 2u << between(random, 0, 5), seed = g_rand_int(random);
        for (; block < end; block++) {
            const uint32_t draw = scramble(seed + block), other = scramble(draw);
            BandEnd band = {.has_symbols = draw < symbols};
            band.is_in_run = !band.has_symbols || draw % 8 > 0;
            band.corrections.count =
                band.is_in_run && other < corrected ? draw / 8 % bit_counts : 0;
            endings[block] = ending_of(band);
        }
    }
}

/* Block by block, as libjpeg finds them. */
static void assert_serial_runs(const uint8_t *endings, uint32_t count, const uint16_t *lengths,
                               const uint32_t *counts) {
    g_autofree uint16_t *expected = g_new0(uint16_t, count);
    uint32_t expected_counts[ENCODING_SYMBOLS] = {0};
    for (uint32_t block = 0, run = 0, bits = 0; block < count; block++) {
        run += endings[block] & ENDING_IS_IN_RUN ? 1 : 0;
        bits += endings[block] % ENDING_HAS_SYMBOLS;
        const bool is_last = block + 1 == count || endings[block + 1] & ENDING_HAS_SYMBOLS;
        if (run > 0 && (is_last || run == 0x7fff || bits > 1000 - 63)) {
            expected[block + 1 - run] = (uint16_t)run;
            expected_counts[run_symbol(run)]++;
            run = bits = 0;
        }
    }
    assert_int_equal(memcmp(lengths, expected, count * sizeof *lengths), 0);
    assert_memory_equal(counts, expected_counts, sizeof expected_counts);
}

/* Without pixels, so that a scan can be longer than one pass links. Always on the CPU. */
static void tiles_find_the_runs_of_a_serial_walk(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    for (uint32_t round = 0; round < 8; round++) {
        const uint32_t tiles = round == 0 ? LINKED_TILES + 40 : (uint32_t)between(random, 1, 100);
        const uint32_t blocks =
            tiles * TILE_BLOCKS - round % 2 * (uint32_t)between(random, 1, 1023);
        const EncodingTables tables = {.scans[1].kind = SCAN_OF_LUMA};
        Step step = {.table = &tables,
                     .jpeg_encoding = {.optimize = true,
                                       .progressive = true,
                                       .scan_count = 2,
                                       .sizes[SCAN_OF_LUMA] = {blocks, {[CUT_TILES] = tiles}},
                                       .parts[CUT_TILES] = tiles}};
        /* The room for coefficients is never touched. */
        g_autofree uint8_t *memory = g_malloc0(jpeg_encoder_model_scratch_bytes(&step));
        step.scratch = memory;
        const Scratch scratch = scratch_of(&step);
        memset(scratch.links, 0xa5, (size_t)(scratch.endings - (uint8_t *)scratch.links));
        draw_endings(scratch.endings, blocks, random);
        if (round == 0)
            memset(scratch.endings + (LINKED_TILES - 2) * TILE_BLOCKS, ENDING_IS_IN_RUN + 3,
                   4 * TILE_BLOCKS);
        jpeg_encoder_model_find_runs(&step);
        assert_serial_runs(scratch.endings, blocks, scratch.run_lengths,
                           scratch.fitted[1].counts[0]);
    }
}

/* There every quantiser is 1 and the dead zone is plain rounding, so libjpeg's own transform is the
 * reference for the CPU's. */
static void effort_changes_no_pixel_at_quality_100(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(rig_seed());
    for (int32_t round = 0; round < 60; round++) {
        Case test = random_case(random);
        make_tiny(&test, random);
        draw(&test, random);
        Image decoded[2];
        for (int32_t index = 0; index < 2; index++) {
            test.options.quality = 100;
            test.options.effort = 1 + index;
            g_autoptr(GBytes) file = codec_encode(&test.pixels, &test.options, NULL);
            ImageHeader header;
            decoded[index] = test.pixels;
            decoded[index].data = g_malloc0(image_bytes(&test.pixels));
            assert_true(codec_read_header(encoded_part(file), &header, NULL));
            assert_true(codec_decode(encoded_part(file), &header, 1, &decoded[index], NULL));
        }
        assert_memory_equal(decoded[0].data, decoded[1].data, image_bytes(&test.pixels));
        g_free(decoded[0].data);
        g_free(decoded[1].data);
        g_free(test.pixels.data);
    }
}

static void reciprocals_round_as_division_does(void **state G_GNUC_UNUSED) {
    for (int32_t quantiser = 1; quantiser <= 255; quantiser++) {
        const float reciprocal = encoding_reciprocal((uint32_t)quantiser);
        for (int32_t value = -8192; value <= 8192; value++) {
            int32_t expected = (value + (value < 0 ? -4 : 4) * quantiser) / (8 * quantiser);
            const float entry = fmaf((float)value, reciprocal, entry_base(63));
            if (entry_value(float_bits(entry)) != expected ||
                round_quotient((float)value, reciprocal) != expected ||
                clears_dead_zone((float)value, reciprocal, 0.5f) != (expected != 0))
                fail_msg("%d with a quantiser of %d is not %d", value, quantiser, expected);
        }
    }
}

static void oversized_files_are_left_to_the_cpu(void **state G_GNUC_UNUSED) {
    g_autoptr(Graph) graph = graph_new();
    View planes = graph_add_image(graph, SPACE_WORKSPACE, image_planar(64, 64, 3, SAMPLE_U8)),
         stream;
    const Codec *codec = codec_for(FORMAT_JPEG);
    EncodeOptions options = {FORMAT_JPEG, .quality = 85};
    assert_false(codec->lower_encode(graph, planes, &options, (size_t)2 << 30, &stream));
    options.progressive = true;
    planes = graph_add_image(graph, SPACE_WORKSPACE, image_planar(32000, 32000, 1, SAMPLE_U8));
    assert_false(codec->lower_encode(graph, planes, &options, 0, &stream));
    assert_int_equal(graph_step_count(graph), 0);
}

int main(void) {
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (gpu && !(gpu_queue = gpu->open_queue(gpu, false, NULL)))
        g_error("cannot open a queue on the GPU");
    print_message("Encoding on the %s\n", gpu ? "GPU" : "CPU, by the kernels' functions");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_images_match_at_the_first_try),
        cmocka_unit_test(sizes_near_the_edges_of_segments_match),
        cmocka_unit_test(thin_images_match),
        cmocka_unit_test(a_stream_that_overflows_names_a_capacity_that_fits),
        cmocka_unit_test(runs_that_fill_with_correction_bits_match),
        cmocka_unit_test(runs_of_the_greatest_length_match),
        cmocka_unit_test(a_large_image_matches),
        cmocka_unit_test(tiles_find_the_runs_of_a_serial_walk),
        cmocka_unit_test(effort_changes_no_pixel_at_quality_100),
        cmocka_unit_test(reciprocals_round_as_division_does),
        cmocka_unit_test(oversized_files_are_left_to_the_cpu),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (gpu)
        gpu->close_queue(gpu_queue);
    return failures;
}
