/* The median: its networks on inputs of zero and one, and each method against the others. */
#include "cpu/cpu.h"
#include "cpu/instructions.h"
#include "kernels/median/bits.h"
#include "tests/support/family.h"

enum { MOST_VOTES = 81 };

static void assert_majority(const uint32_t *votes, int count) {
    uint32_t copies[MOST_VOTES], expected = 0;
    for (int bit = 0; bit < WORD_BITS; bit++) {
        int ones = 0;
        for (int index = 0; index < count; index++)
            ones += (int)(votes[index] >> bit & 1);
        expected |= (uint32_t)(ones > count / 2) << bit;
    }
    memcpy(copies, votes, (size_t)count * sizeof *votes);
    assert_int_equal(majority(copies, count), expected);
}

/* Five of the votes take all their values across the bits of a word. */
static void majority_is_right_for_every_input_up_to_25_votes(void **state G_GNUC_UNUSED) {
    enum { SPREAD = 5 };
    uint32_t at_least[WORD_BITS] = {0}; /* the bits where that many of the five are set */
    for (uint32_t bit = 0; bit < WORD_BITS; bit++) {
        for (uint32_t ones = 0; ones <= count_ones(bit); ones++)
            at_least[ones] |= 1u << bit;
    }
    for (int count = SPREAD; count <= 25; count += 2) {
        for (uint32_t others = 0; others < 1u << (count - SPREAD); others++) {
            uint32_t votes[MOST_VOTES];
            for (int index = 0; index < count; index++)
                votes[index] =
                    index < SPREAD ? ~lower_bits(1 << index) : -(others >> (index - SPREAD) & 1);
            int needed = count / 2 + 1 - (int)count_ones(others);
            assert_int_equal(majority(votes, count), at_least[MAX(needed, 0)]);
        }
    }
}

/* Fair votes are often within one of a tie. */
static void majority_is_right_for_more_votes(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        uint32_t votes[MOST_VOTES];
        for (int index = 0; index < MOST_VOTES; index++)
            votes[index] = g_rand_int(random);
        assert_majority(votes, 49);
        assert_majority(votes, MOST_VOTES);
    }
}

static void transposing_swaps_words_and_bits(void **state G_GNUC_UNUSED) {
    for (int word = 0; word < WORD_BITS; word++) {
        for (int bit = 0; bit < WORD_BITS; bit++) {
            uint32_t words[WORD_BITS] = {0}, expected[WORD_BITS] = {0};
            words[word] = 1u << bit;
            expected[bit] = 1u << word;
            transpose_bits(words);
            assert_memory_equal(words, expected, sizeof words);
        }
    }
}

static void run_on(Rig *rig, Backend *backend) {
    Queue *queue = backend->open_queue(backend, false, NULL);
    rig_run(queue, &rig, 1, 1);
    backend->close_queue(queue);
}

/* A network of minima and maxima that is right for these is right for all values. */
static void assert_right_for_all_zeros_and_ones(Backend *backend) {
    enum { PATTERNS = 512 };
    g_autoptr(Rig) rig =
        rig_new(backend, "op=median:1", image_interleaved(3 * PATTERNS, 3, 1, SAMPLE_U8));
    Image input = rig_input(rig);
    for (int32_t y = 0; y < 3; y++) {
        for (int32_t x = 0; x < input.width; x++)
            image_row(&input, 0, y)[x] = (x / 3) >> (3 * y + x % 3) & 1;
    }
    run_on(rig, backend);
    Image result = rig_result(rig);
    for (uint32_t pattern = 0; pattern < PATTERNS; pattern++)
        assert_int_equal(image_row(&result, 0, 1)[3 * pattern + 1], count_ones(pattern) > 4);
}

static void three_by_three_is_right_on_the_cpu(void **state G_GNUC_UNUSED) {
    g_autoptr(Backend) cpu = cpu_backend_new(1);
    assert_right_for_all_zeros_and_ones(cpu);
}

static void three_by_three_is_right_on_the_gpu(void **state G_GNUC_UNUSED) {
    g_autoptr(Backend) gpu = rig_open_gpu();
    if (!gpu)
        skip();
    assert_right_for_all_zeros_and_ones(gpu);
}

static Rig *filtered_with(Backend *cpu, const char *query, Image shape) {
    Rig *rig = rig_new(cpu, query, shape);
    Image input = rig_input(rig);
    rig_fill(&input, 1);
    run_on(rig, cpu);
    return rig;
}

static void assert_sets_agree(Instructions instructions, const char *query, int32_t sample_bytes) {
    const Image shape = image_interleaved(170, 6, 1, sample_bytes);
    g_autoptr(Backend) plain = cpu_backend_new_with(1, INSTRUCTIONS_PLAIN);
    g_autoptr(Backend) other = cpu_backend_new_with(1, instructions);
    g_autoptr(Rig) expected_rig = filtered_with(plain, query, shape);
    g_autoptr(Rig) actual_rig = filtered_with(other, query, shape);
    Image expected = rig_result(expected_rig), actual = rig_result(actual_rig);
    for (int32_t y = 0; y < shape.height; y++)
        assert_memory_equal(image_row(&actual, 0, y), image_row(&expected, 0, y),
                            (size_t)(shape.width * sample_bytes));
}

static void instruction_sets_agree(void **state G_GNUC_UNUSED) {
    static const char *const QUERIES[] = {"op=median:1", "op=median:3", "op=median:9"};
    if (instructions_best() == INSTRUCTIONS_PLAIN)
        skip();
    for (Instructions set = INSTRUCTIONS_PLAIN + 1; set <= instructions_best(); set++) {
        for (size_t index = 0; index < G_N_ELEMENTS(QUERIES); index++) {
            assert_sets_agree(set, QUERIES[index], 1);
            assert_sets_agree(set, QUERIES[index], 2);
        }
    }
}

static void write_small(GString *query, GRand *random) {
    g_string_append_printf(query, "median:%d", between(random, 1, 4));
    write_border(query, random);
}

/* A blur first gives ramps and many equal samples. */
static void write_large(GString *query, GRand *random) {
    static const int32_t EDGES[] = {5, 9, 10, 24, 25, MEDIAN_MAX_RADIUS};
    int32_t radius = g_rand_boolean(random) ? EDGES[between(random, 0, G_N_ELEMENTS(EDGES) - 1)]
                                            : between(random, 5, MEDIAN_MAX_RADIUS);
    g_string_append(query, g_rand_boolean(random) ? "box:20&op=" : "");
    g_string_append_printf(query, "median:%d", radius);
    write_border(query, random);
}

/* Whole images would take minutes on the CPU under sanitizers, so only the GPU gets them. */
static void write_cropped(GString *query, GRand *random) {
    g_string_append(query, g_rand_boolean(random) ? "crop:160:2&op=" : "crop:2:100&op=");
    g_string_append_printf(query, "median:%d", (int)mostly_small(random, 1, MEDIAN_MAX_RADIUS));
    write_border(query, random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(majority_is_right_for_every_input_up_to_25_votes),
        cmocka_unit_test(majority_is_right_for_more_votes),
        cmocka_unit_test(transposing_swaps_words_and_bits),
        cmocka_unit_test(three_by_three_is_right_on_the_cpu),
        cmocka_unit_test(three_by_three_is_right_on_the_gpu),
        cmocka_unit_test(instruction_sets_agree),
        FAMILY("thin images", write_cropped),
        {"small windows: GPU equals CPU", gpu_equals_cpu, NULL, NULL,
         &(Family){.write = write_small}},
        {"strips: GPU equals CPU", gpu_equals_cpu, NULL, NULL,
         &(Family){write_small, .strips = true}},
        {"large windows: GPU equals CPU", gpu_equals_cpu, NULL, NULL,
         &(Family){.write = write_large}},
    };
    return cmocka_run_group_tests(tests, family_open_backends, family_close_backends);
}
