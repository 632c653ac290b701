/* The CPU back end, under each instruction set, against the formulas of src/image/ written out. */
#include "cpu/cpu.h"
#include "cpu/instructions.h"
#include "tests/support/resample_whole.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { THREADS = 3, CALLERS = 4 };

typedef struct {
    GRand *random;
    Step step;
    int32_t table[KERNEL_MAX_SIDE * KERNEL_MAX_SIDE];
    GBytes *shared_table; /* used instead, if not NULL */
    int32_t *expected;    /* plane by plane, without padding */
} Case;

static Backend *backends[INSTRUCTIONS_COUNT];

static int32_t between(Case *test, int32_t low, int32_t high) {
    return g_rand_int_range(test->random, low, high + 1);
}

static uint8_t *address(const Image *image, int32_t channel, int32_t x, int32_t y) {
    ptrdiff_t index = image->interleaved ? x * image->channels + channel : x;
    return image_row(image, image->interleaved ? 0 : channel, y) +
           index * bytes_of_type(image->type);
}

static int32_t sample(const Image *image, int32_t channel, int32_t x, int32_t y) {
    if (x < 0 || y < 0)
        return 0;
    const uint8_t *at = address(image, channel, x, y);
    return image->type == SAMPLE_U8 ? *at : *(const uint16_t *)at;
}

static int32_t *expected_at(const Case *test, int32_t channel, int32_t x, int32_t y) {
    const Image *target = &test->step.target;
    return &test->expected[(channel * target->height + y) * target->width + x];
}

static Case *case_new(guint32 seed, Primitive primitive) {
    Case *test = g_new0(Case, 1);
    test->random = g_rand_new_with_seed(seed);
    test->step.primitive = primitive;
    test->step.table = test->table;
    return test;
}

static void case_free(Case *test) {
    g_rand_free(test->random);
    g_free(test->step.source.data);
    g_bytes_unref(test->shared_table);
    g_free(test->expected);
    g_free(test);
}

/* Sides lie near 1 or near the edge of a tile. */
static Image awkward_shape(Case *test, int32_t most_pixels) {
    static const int32_t sides[] = {1, 3, 17, 64, 128, 256, 513, 2048, 4096, 8192};
    int32_t first = sides[between(test, 0, G_N_ELEMENTS(sides) - 1)];
    first = clamp32(first + between(test, -2, 2), 1, most_pixels);
    int32_t second = between(test, 1, MIN(most_pixels / first, 300));
    bool wide = between(test, 0, 1);
    return image_planar(wide ? first : second, wide ? second : first, between(test, 1, 4),
                        between(test, 1, 2));
}

/* Noise, or mostly white with some black, which takes sums to their bounds. */
static void set_images(Case *test, Image source, Image target) {
    bool extreme = between(test, 0, 2) == 0;
    source.data = g_malloc(image_bytes(&source));
    for (size_t index = 0; index < image_bytes(&source); index += 2) {
        uint32_t bits = g_rand_int(test->random);
        *(uint16_t *)(source.data + index) = (uint16_t)(!extreme ? bits : bits % 8 ? 0xffff : 0);
    }
    test->step.source = source;
    test->step.target = target;
    test->expected = g_new(int32_t, (size_t)(target.width * target.height * target.channels));
}

/* Each pass runs as one launch of two slices, the later units first. */
static void run_step(Queue *queue, Step *step) {
    StepWork work;
    queue->backend->describe(step, &work);
    g_autofree uint8_t *scratch = step->scratch = g_malloc(work.scratch_bytes);
    for (int32_t index = 0; index < work.pass_count; index++) {
        Pass pass = work.passes[index];
        uint32_t split = pass.units / 3;
        Slice slices[] = {{step, index, split, pass.units - split, NULL},
                          {step, index, 0, split, NULL}};
        /* The work is overstated so that helpers join in on small images. */
        Launch launch = {pass.variant, split > 0 ? 2 : 1, slices,
                         10.0 * pass.units * pass.unit_work, 0};
        queue->backend->run(queue, &launch, 1, NULL);
    }
}

static int32_t count_wrong(const Case *test, Backend *backend, bool low_priority) {
    Step step = test->step;
    Image *target = &step.target;
    g_autofree uint8_t *pixels = target->data = g_malloc0(image_bytes(target));
    Queue *queue = backend->open_queue(backend, low_priority, NULL);
    run_step(queue, &step);
    backend->close_queue(queue);
    int32_t wrong = 0;
    for (int32_t channel = 0; channel < target->channels; channel++)
        for (int32_t y = 0; y < target->height; y++)
            for (int32_t x = 0; x < target->width; x++)
                wrong += sample(target, channel, x, y) != *expected_at(test, channel, x, y);
    return wrong;
}

static void check_cases(Case *(*make)(guint32 seed), guint32 count) {
    for (guint32 seed = 0; seed < count; seed++) {
        Case *test = make(seed);
        const Image *source = &test->step.source;
        for (Instructions set = 0; set <= instructions_best(); set++) {
            int32_t wrong = count_wrong(test, backends[set], seed % 2);
            if (wrong > 0)
                fail_msg("seed %u, %s, %dx%dx%d of %d bytes: %d samples are wrong", seed,
                         instructions_name(set), source->width, source->height, source->channels,
                         bytes_of_type(source->type), wrong);
        }
        case_free(test);
    }
}

static void expect(Case *test, int64_t (*formula)(const Step *, int32_t, int32_t, int32_t)) {
    const Image *target = &test->step.target;
    for (int32_t channel = 0; channel < target->channels; channel++)
        for (int32_t y = 0; y < target->height; y++)
            for (int32_t x = 0; x < target->width; x++)
                *expected_at(test, channel, x, y) = (int32_t)clamp64(
                    formula(&test->step, channel, x, y), 0, image_max_sample(target));
}

static int64_t copied(const Step *step, int32_t channel, int32_t x, int32_t y) {
    return sample(&step->source, channel, x, y);
}

static int64_t placed(const Step *step, int32_t channel, int32_t x, int32_t y) {
    const Place *place = &step->place;
    if (!place_covers(&place->x, x) || !place_covers(&place->y, y))
        return place->background[channel];
    int32_t across = place_source_position(&place->x, x),
            down = place_source_position(&place->y, y);
    return sample(&step->source, channel, place->transposes ? down : across,
                  place->transposes ? across : down);
}

/* May crop, pad, or miss the source altogether. */
static void choose_window(Case *test, PlaceAxis *axis) {
    const int32_t size = axis->size + between(test, -30, 30);
    if (between(test, 0, 2) > 0)
        place_window(axis, between(test, -20, 20), MAX(size, 1));
}

static Case *place_case(guint32 seed) {
    Case *test = case_new(seed, PRIMITIVE_PLACE);
    Image source = awkward_shape(test, 40000);
    Place *place = &test->step.place;
    *place = place_whole(source.width, source.height);
    place_orient(place, (int32_t)seed % 8 + 1);
    choose_window(test, &place->x);
    choose_window(test, &place->y);
    for (int32_t channel = 0; channel < source.channels; channel++)
        place->background[channel] = (uint16_t)between(test, 0, image_max_sample(&source));
    set_images(test, source,
               image_planar(place->x.size, place->y.size, source.channels, source.type));
    expect(test, placed);
    return test;
}

static int64_t resampled_row(const Step *step, int32_t channel, int32_t x, int32_t y) {
    const ResampleAxis *axis = &step->resample.horizontal;
    const int32_t bits = resample_weight_bits(bytes_of_type(step->source.type));
    int64_t sum = 1 << (bits - 1);
    for (int32_t tap = 0; tap < axis->taps; tap++)
        sum += (int64_t)resample_weights(axis, step->table, x)[tap] *
               sample(&step->source, channel, resample_firsts(axis, step->table)[x] + tap, y);
    return clamp64(sum >> bits, 0, image_max_sample(&step->source));
}

static int64_t resampled(const Step *step, int32_t channel, int32_t x, int32_t y) {
    const ResampleAxis *axis = &step->resample.vertical;
    const int32_t bits = resample_weight_bits(bytes_of_type(step->source.type));
    int64_t sum = 1 << (bits - 1);
    for (int32_t tap = 0; tap < axis->taps; tap++)
        sum += resample_weights(axis, step->table, y)[tap] *
               resampled_row(step, channel, x, resample_firsts(axis, step->table)[y] + tap);
    return sum >> bits;
}

/* To a few samples, to the same size, or to anything up to thrice that; often only a window. */
static ResampleScale choose_scale(Case *test, int32_t size) {
    const int32_t sizes[] = {between(test, 1, 4), size, between(test, 1, size),
                             between(test, 1, 3 * size)};
    ResampleScale scale = resample_whole(size, sizes[between(test, 0, 3)]);
    if (between(test, 0, 2) == 0) {
        scale.window_start = between(test, 0, scale.scaled_size - 1);
        scale.window_size = between(test, 1, scale.scaled_size - scale.window_start);
    }
    return scale;
}

static Case *resample_case(guint32 seed) {
    Case *test = case_new(seed, PRIMITIVE_RESAMPLE);
    Image source = awkward_shape(test, 10000);
    ResampleRequest request = {.filter = seed % (RESAMPLE_NEAREST + 1),
                               .sample_bytes = bytes_of_type(source.type)};
    request.horizontal = choose_scale(test, source.width);
    request.vertical = choose_scale(test, source.height);
    test->shared_table = resample_prepare(&request, &test->step.resample);
    test->step.table = g_bytes_get_data(test->shared_table, &test->step.table_bytes);
    set_images(test, source,
               image_planar(request.horizontal.window_size, request.vertical.window_size,
                            source.channels, source.type));
    expect(test, resampled);
    return test;
}

static void place_follows_its_formula(void **state G_GNUC_UNUSED) {
    check_cases(place_case, 240);
}

static void resample_follows_its_formula(void **state G_GNUC_UNUSED) {
    check_cases(resample_case, 200);
}

static Case *interleave_case(guint32 seed) {
    Case *test = case_new(seed, PRIMITIVE_INTERLEAVE);
    Image planes = awkward_shape(test, 20000);
    Image pixels = image_interleaved(planes.width, planes.height, planes.channels, planes.type);
    set_images(test, seed % 2 ? planes : pixels, seed % 2 ? pixels : planes);
    expect(test, copied);
    return test;
}

static int32_t bits_of(int64_t value) {
    return 64 - __builtin_clzll((uint64_t)value | 1);
}

/* Some weights are zero and some negative. The bias keeps sums of values up to `top` non-negative,
 * and the shift brings them to `result_bits`. */
static Weights random_weights(Case *test, Weights weights, int64_t top, int32_t result_bits) {
    int32_t limit = MIN(weight_limit(weights.digits), 1 << 20) >> between(test, 0, 5);
    int64_t magnitude = 0;
    for (int32_t index = 0; index < weights.width * weights.height; index++) {
        int32_t weight = between(test, 0, 5) ? between(test, -limit / 4, limit) : 0;
        test->table[weights.offset + index] = weight;
        magnitude += abs(weight);
        weights.bias -= top * MIN(weight, 0);
    }
    weights.anchor_x = between(test, 0, weights.width - 1);
    weights.anchor_y = between(test, 0, weights.height - 1);
    weights.shift = MAX(bits_of(top * magnitude) - result_bits, 0);
    weights.wide = top * magnitude > INT32_MAX;
    return weights;
}

static int64_t window_sum(const Step *step, const Weights *weights, Border border, bool transposed,
                          int32_t channel, int32_t x, int32_t y) {
    const int32_t *table = (const int32_t *)step->table + weights->offset;
    const Image *source = &step->source;
    int64_t sum = 0;
    for (int32_t row = 0; row < weights->height; row++) {
        int32_t source_y = border_index(border, y + row - weights->anchor_y, source->height);
        for (int32_t column = 0; column < weights->width; column++) {
            int32_t source_x = border_index(border, x + column - weights->anchor_x, source->width);
            int64_t weight =
                table[transposed ? column * weights->width + row : row * weights->width + column];
            sum += weight * sample(source, channel, source_x, source_y);
        }
    }
    return sum;
}

static int64_t convolved(const Step *step, int32_t channel, int32_t x, int32_t y) {
    const Convolve *convolve = &step->convolve;
    const Weights *weights = &convolve->weights;
    int64_t sum = window_sum(step, weights, convolve->border, false, channel, x, y);
    if (convolve->finish == FINISH_LINEAR)
        return (sum + weights->bias) >> weights->shift;
    if (convolve->finish == FINISH_ABSOLUTE)
        return llabs(sum);
    int64_t down = window_sum(step, weights, convolve->border, true, channel, x, y);
    return finish_magnitude((int32_t)sum, (int32_t)down);
}

static Case *convolve_case(guint32 seed) {
    Case *test = case_new(seed, PRIMITIVE_CONVOLVE);
    Finish finish = seed % 4 < 2 ? FINISH_LINEAR : seed % 2 ? FINISH_ABSOLUTE : FINISH_MAGNITUDE;
    int32_t most = finish == FINISH_LINEAR && seed % 5 == 0 ? KERNEL_MAX_SIDE : 7;
    Weights weights = {.offset = most == 7 ? 3 : 0, .width = most, .height = most, .digits = 1};
    if (seed % 20 != 0)
        weights.width = weights.height = between(test, 1, most);
    if (finish != FINISH_MAGNITUDE && seed % 20 != 0)
        weights.height = between(test, 1, most);
    if (finish == FINISH_LINEAR)
        weights.digits = between(test, 1, 4);
    Image shape = awkward_shape(test, MIN(300000 / (weights.width * weights.height), 20000));
    set_images(test, shape, shape);
    weights =
        random_weights(test, weights, image_max_sample(&shape), 8 * bytes_of_type(shape.type) + 1);
    test->step.convolve = (Convolve){weights, (Border)between(test, 0, BORDER_CONSTANT), finish};
    expect(test, convolved);
    return test;
}

/* Expects the middle values in the step's scratch, laid out like `expected`. */
static int64_t separated(const Step *step, int32_t channel, int32_t x, int32_t y) {
    const Separable *separable = &step->separable;
    const Weights *vertical = &separable->vertical;
    const Image *source = &step->source;
    const int32_t *middles = (const int32_t *)step->scratch;
    int64_t sum = vertical->bias;
    for (int32_t tap = 0; tap < vertical->width; tap++) {
        int32_t row = border_index(separable->border, y + tap - vertical->anchor_x, source->height);
        int64_t middle = row < 0 ? separable_middle_fill(separable)
                                 : middles[(channel * source->height + row) * source->width + x];
        sum += middle * ((const int32_t *)step->table)[vertical->offset + tap];
    }
    if (separable->finish == FINISH_MEAN)
        return finish_mean(sum, separable->reciprocal);
    if (separable->finish == FINISH_LINEAR)
        return sum >> vertical->shift;
    return finish_sharpen(sample(source, channel, x, y), (int32_t)(sum >> vertical->shift),
                          separable->amount, separable->threshold);
}

static void expect_separated(Case *test) {
    Step *step = &test->step;
    const Weights *horizontal = &step->separable.horizontal;
    const Image *source = &step->source;
    g_autofree int32_t *middles = g_new(int32_t, image_bytes(source));
    int32_t *middle = middles;
    for (int32_t channel = 0; channel < source->channels; channel++)
        for (int32_t y = 0; y < source->height; y++)
            for (int32_t x = 0; x < source->width; x++) {
                int64_t sum =
                    window_sum(step, horizontal, step->separable.border, false, channel, x, y);
                *middle++ = (int32_t)((sum + horizontal->bias) >> horizontal->shift);
            }
    step->scratch = (uint8_t *)middles;
    expect(test, separated);
    step->scratch = NULL;
}

static void make_mean(Case *test) {
    Separable *separable = &test->step.separable;
    uint64_t area = (uint64_t)separable->horizontal.width * (uint64_t)separable->vertical.width;
    for (int32_t index = 0; index < 2 * SEPARABLE_MAX_TAPS; index++)
        test->table[index] = 1;
    separable->horizontal.shift = separable->vertical.shift = 0;
    separable->horizontal.bias = between(test, 0, 9);
    separable->vertical.bias = (int64_t)area / 2;
    separable->horizontal.digits = separable->vertical.digits = 1;
    separable->vertical.wide =
        area * ((uint64_t)image_max_sample(&test->step.source) + 10) > INT32_MAX ||
        between(test, 0, 3) == 0;
    separable->middle_bytes = 4;
    separable->reciprocal = UINT64_MAX / area + 1;
}

static Weights random_taps(Case *test, int32_t offset) {
    static const int32_t longest[] = {4, 4, 20, 20, 67, 67, SEPARABLE_MAX_TAPS};
    int32_t most = longest[between(test, 0, G_N_ELEMENTS(longest) - 1)];
    int32_t width = between(test, 0, 3) ? between(test, 1, most) : most;
    return (Weights){.offset = offset, .width = width, .height = 1, .digits = between(test, 1, 3)};
}

static Case *separable_case(guint32 seed) {
    static const Finish finishes[] = {FINISH_LINEAR, FINISH_LINEAR, FINISH_SHARPEN, FINISH_MEAN};
    Case *test = case_new(seed, PRIMITIVE_SEPARABLE);
    Weights across = random_taps(test, 0), down = random_taps(test, SEPARABLE_MAX_TAPS);
    down.width += across.width * down.width == 1; /* an area of 1 has no reciprocal */
    Image shape = awkward_shape(test, MIN(500000 / (across.width + down.width), 20000));
    set_images(test, shape, shape);

    Separable *separable = &test->step.separable;
    separable->finish = finishes[seed % G_N_ELEMENTS(finishes)];
    separable->border = (Border)between(test, 0, BORDER_CONSTANT);
    separable->middle_bytes = clamp32(between(test, 0, 4), 2, 4);
    separable->amount = between(test, 0, 3 << SHARPEN_AMOUNT_BITS);
    separable->threshold = between(test, 0, 20 * image_max_sample(&shape));
    int32_t middle_bits = MIN(8 * separable->middle_bytes, 31);
    int32_t result_bits =
        8 * bytes_of_type(shape.type) + (separable->finish == FINISH_SHARPEN ? 8 : 1);
    separable->horizontal = random_weights(test, across, image_max_sample(&shape), middle_bits);
    separable->vertical = random_weights(test, down, ((int64_t)1 << middle_bits) - 1, result_bits);
    if (separable->finish == FINISH_MEAN)
        make_mean(test);
    expect_separated(test);
    return test;
}

static void interleaving_moves_every_sample(void **state G_GNUC_UNUSED) {
    check_cases(interleave_case, 80);
}

static void convolve_follows_its_formula(void **state G_GNUC_UNUSED) {
    check_cases(convolve_case, 120);
}

static void separable_follows_its_formula(void **state G_GNUC_UNUSED) {
    check_cases(separable_case, 160);
}

/* Returns the first case that came out wrong, or NULL. */
static void *run_own_cases(void *argument) {
    guint32 caller = GPOINTER_TO_UINT(argument);
    for (guint32 round = 0; round < 10; round++) {
        Case *test = separable_case(1000 + caller * 10 + round);
        if (count_wrong(test, backends[instructions_best()], caller % 2) > 0)
            return test;
        case_free(test);
    }
    return NULL;
}

static void queues_running_at_once_keep_their_own_results(void **state G_GNUC_UNUSED) {
    pthread_t callers[CALLERS];
    void *failures[CALLERS];
    for (guint32 index = 0; index < CALLERS; index++)
        assert_int_equal(
            pthread_create(&callers[index], NULL, run_own_cases, GUINT_TO_POINTER(index)), 0);
    for (guint32 index = 0; index < CALLERS; index++)
        pthread_join(callers[index], &failures[index]);
    for (guint32 index = 0; index < CALLERS; index++)
        assert_null(failures[index]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interleaving_moves_every_sample),
        cmocka_unit_test(convolve_follows_its_formula),
        cmocka_unit_test(separable_follows_its_formula),
        cmocka_unit_test(place_follows_its_formula),
        cmocka_unit_test(resample_follows_its_formula),
        cmocka_unit_test(queues_running_at_once_keep_their_own_results),
    };
    for (Instructions set = 0; set < INSTRUCTIONS_COUNT; set++) {
        if (set <= instructions_best())
            backends[set] = cpu_backend_new_with(THREADS, set);
        else
            print_message("skipping %s, which this processor lacks\n", instructions_name(set));
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (Instructions set = 0; set < INSTRUCTIONS_COUNT; set++)
        backend_free(backends[set]);
    return failures;
}
