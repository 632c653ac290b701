/* Times the filter kernels beside NPP and beside their floors, on device-resident 4K images.
 *
 *   kernels [integers|floats]   times only one half of the table
 *   kernels QUERY...            with queries such as op=blur:5, times those pipelines' passes
 *
 * A query with depth=float gets an input of floats, and one with channels=gray a grey one. */
#include "tests/bench/kernels.h"

#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "tests/support/rig.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AS_FLOATS "&format=tiff&depth=float"

static int compare_doubles(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

double median_of(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static Image shape_for(const char *query) {
    return image_interleaved(WIDTH, HEIGHT, strstr(query, "channels=gray") ? 1 : CHANNELS,
                             strstr(query, "depth=float") ? SAMPLE_F32 : SAMPLE_U8);
}

/* Making it takes far longer than any filter. */
static const uint8_t *noise_like(Image shape) {
    static uint8_t *made[2][2];
    uint8_t **noise = &made[shape.type == SAMPLE_F32][shape.channels == 1];
    if (!*noise) {
        *noise = shape.data = g_malloc(image_bytes(&shape));
        rig_fill(&shape, 1);
    }
    return *noise;
}

static Rig *run_once(Queue *queue, const char *query) {
    Rig *rig = rig_new(queue->backend, query, shape_for(query));
    const Image input = rig_input(rig);
    memcpy(input.data, noise_like(input), image_bytes(&input));
    rig_run(queue, &rig, 1, 1);
    return rig;
}

static void verify(const Rig *rig, const char *query) {
    g_autoptr(Backend) cpu = cpu_backend_new((int32_t)g_get_num_processors());
    Queue *queue = cpu->open_queue(cpu, false, NULL);
    g_autoptr(Rig) reference = run_once(queue, query);
    cpu->close_queue(queue);
    Image actual = rig_result(rig), expected = rig_result(reference);
    size_t row_length =
        (size_t)actual.width * (size_t)(actual.channels * bytes_of_type(actual.type));
    for (int32_t y = 0; y < actual.height; y++) {
        if (memcmp(image_row(&actual, 0, y), image_row(&expected, 0, y), row_length) != 0)
            g_error("%.60s differs from the CPU in row %d", query, y);
    }
}

/* The step's earlier passes run again before it, since a pass may change what they left. */
static double time_pass(Queue *queue, Rig *const *rigs, int32_t step, int32_t pass_index) {
    const Pass *passes = graph_step_work(rigs[0]->plan->graph, step)->passes;
    const int32_t each = pass_index + 1, count = REPEATS * each;
    g_autofree Slice *slices = g_new(Slice, (size_t)count);
    g_autofree Launch *launches = g_new(Launch, (size_t)count);
    for (int32_t index = 0; index < count; index++) {
        const Graph *graph = rigs[index / each % ROTATION]->plan->graph;
        const int32_t pass = index % each;
        slices[index] = (Slice){graph_step(graph, step), pass, .unit_count = passes[pass].units};
        launches[index] = (Launch){passes[pass].variant, 1, &slices[index], 0, 0};
    }
    double times[REPEATS];
    for (int32_t first = 0; first < count; first += ROUND_MAX_LAUNCHES) {
        GError *error = NULL;
        if (!queue->backend->run(queue, launches + first, MIN(ROUND_MAX_LAUNCHES, count - first),
                                 &error))
            g_error("%s", error->message);
    }
    for (int32_t index = 0; index < REPEATS; index++)
        times[index] = 1000 * launches[index * each + pass_index].elapsed_ms;
    return median_of(times, REPEATS);
}

/* Returns the time of the passes that filter, as opposed to those that only move pixels. */
static double time_query(Queue *queue, const char *query, bool print_passes) {
    Rig *rigs[ROTATION];
    for (int index = 0; index < ROTATION; index++)
        rigs[index] = run_once(queue, query);
    verify(rigs[0], query);
    const Graph *graph = rigs[0]->plan->graph;
    double total = 0;
    for (int32_t step = 0; step < graph_step_count(graph); step++) {
        const StepWork *work = graph_step_work(graph, step);
        for (int32_t pass = 0; pass < work->pass_count; pass++) {
            const Variant *variant = &queue->backend->variants[work->passes[pass].variant];
            if (variant->is_transfer)
                continue;
            double time = time_pass(queue, rigs, step, pass);
            total += graph_step(graph, step)->primitive == PRIMITIVE_INTERLEAVE ? 0 : time;
            if (print_passes)
                printf("  %-18s %9.1f us, %7.0f of estimated work a microsecond\n", variant->name,
                       time,
                       (double)work->passes[pass].units * work->passes[pass].unit_work / time);
        }
    }
    for (int index = 0; index < ROTATION; index++)
        rig_free(rigs[index]);
    return total;
}

/* Fills in the weights, and returns the request for the same filter. */
static char *make_filter(Filter *filter) {
    int32_t taps = filter->taps, radius = taps / 2;
    bool gaussian = filter->kind == FILTER_GAUSSIAN;
    int32_t count = gaussian ? taps : taps * taps;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)taps);
    double sigma = radius / 3.0, sum = 0;
    filter->weights = g_new(float, (size_t)count);
    for (int32_t index = 0; index < count; index++) {
        double distance = (index - radius) / sigma;
        filter->weights[index] = (float)(gaussian ? exp(-distance * distance / 2)
                                                  : g_rand_double_range(random, -0.25, 1));
        sum += filter->weights[index];
    }
    GString *query = g_string_new("op=convolve:");
    for (int32_t index = 0; index < count; index++) {
        filter->weights[index] /= (float)sum;
        const char *separator = index % taps ? "," : index ? "/" : "";
        g_string_append_printf(query, "%s%.7f", separator, filter->weights[index]);
    }
    if (gaussian)
        g_string_printf(query, "op=blur:%g", sigma);
    g_string_append(query, filter->on_floats ? AS_FLOATS : "");
    return g_string_free(query, false);
}

/* 128 multiply-adds a cycle on each multiprocessor, by dp2a or in floats. */
static double arithmetic_floor(const Filter *filter, const Backend *gpu) {
    int kilohertz = 0;
    cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
    double per_sample = filter->taps * (filter->kind == FILTER_GAUSSIAN ? 2 : filter->taps);
    return per_sample * WIDTH * HEIGHT * CHANNELS /
           (128.0 * gpu->device.processors * kilohertz / 1000);
}

static void print_row(const char *name, double ours, PeerTime peer, double floor) {
    printf("%-16s %9.1f %9.1f %7.1fx %9.1f %8.2fx  %s\n", name, ours, peer.microseconds,
           peer.microseconds / ours, floor, ours / floor, peer.route);
}

static void compare_with_npp(Queue *queue, double copy, bool on_floats) {
    static const Filter FILTERS[] = {
        {FILTER_GAUSSIAN, .taps = 7},     {FILTER_GAUSSIAN, .taps = 19},
        {FILTER_GAUSSIAN, .taps = 61},    {FILTER_CONVOLUTION, .taps = 3},
        {FILTER_CONVOLUTION, .taps = 5},  {FILTER_CONVOLUTION, .taps = 7},
        {FILTER_CONVOLUTION, .taps = 9},  {FILTER_CONVOLUTION, .taps = 15},
        {FILTER_CONVOLUTION, .taps = 31},
    };
    printf("%-16s %9s %9s %8s %9s %9s  %s\n", "kernel", "prismd us", "NPP us", "speed-up",
           "floor us", "of floor", "NPP's best route");
    for (size_t index = 0; index < G_N_ELEMENTS(FILTERS); index++) {
        Filter filter = FILTERS[index];
        filter.on_floats = on_floats;
        g_autofree char *query = make_filter(&filter);
        double ours = time_query(queue, query, false);
        PeerTime peer = time_npp(&filter);
        double floor = MAX(copy, arithmetic_floor(&filter, queue->backend));
        g_autofree char *name = g_strdup_printf(
            "%-12s %3d", filter.kind == FILTER_GAUSSIAN ? "Gaussian" : "convolution", filter.taps);
        print_row(name, ours, peer, floor);
        g_free(filter.weights);
    }
}

static void compare_resize(Queue *queue, double copy) {
    g_autofree char *resize = g_strdup_printf("op=resize:%d:%d", RESIZED_WIDTH, RESIZED_HEIGHT);
    double ours = time_query(queue, resize, false);
    PeerTime peer = time_npp(&(Filter){.kind = FILTER_RESIZE});
    double floor = copy / 2 * (1 + (double)RESIZED_WIDTH * RESIZED_HEIGHT / (WIDTH * HEIGHT));
    print_row(resize + strlen("op="), ours, peer, floor);
}

static void compare_nonlinear(Queue *queue, double copy) {
    static const struct {
        const char *query;
        Filter filter;
    } ROWS[] = {
        {"op=median:1", {FILTER_MEDIAN, .taps = 3}},
        {"op=median:2", {FILTER_MEDIAN, .taps = 5}},
        {"op=median:3", {FILTER_MEDIAN, .taps = 7}},
        {"op=median:7", {FILTER_MEDIAN, .taps = 15}},
        {"op=dilate:1", {FILTER_DILATE, .taps = 3}},
        {"op=dilate:7", {FILTER_DILATE, .taps = 15}},
        {"op=bilateral:2", {FILTER_BILATERAL, .taps = 9}},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(ROWS); index++) {
        double ours = time_query(queue, ROWS[index].query, false);
        print_row(ROWS[index].query + strlen("op="), ours, time_npp(&ROWS[index].filter), copy);
    }
}

/* `copies` is how many plain copies move as many bytes as the filter must. */
static void compare_for_measuring(Queue *queue, double copy) {
    static const struct {
        const char *query;
        Filter filter;
        double copies;
    } ROWS[] = {
        {"op=median:1" AS_FLOATS, {FILTER_MEDIAN, 3, .on_floats = true}, 4},
        {"op=median:2" AS_FLOATS, {FILTER_MEDIAN, 5, .on_floats = true}, 4},
        {"op=median:3" AS_FLOATS, {FILTER_MEDIAN, 7, .on_floats = true}, 4},
        {"op=dilate:1" AS_FLOATS, {FILTER_DILATE, 3, .on_floats = true}, 4},
        {"op=dilate:7" AS_FLOATS, {FILTER_DILATE, 15, .on_floats = true}, 4},
        {"op=resize:960:540" AS_FLOATS, {FILTER_RESIZE, .on_floats = true}, 2.125},
        {"op=dilate:3:shape=disc", {FILTER_DISC, .taps = 7}, 1},
        {"op=dilate:15:shape=disc", {FILTER_DISC, .taps = 31}, 1},
        {"op=perspective:99,0,3839,99,3700,2159,0,2000:3840:2160", {.kind = FILTER_PERSPECTIVE}, 1},
        {"op=canny:300:600:0&channels=gray", {.kind = FILTER_CANNY}, 1.0 / CHANNELS},
        {"op=binarize:mean:15&channels=gray", {FILTER_LOCAL_THRESHOLD, .taps = 31}, 1.0 / CHANNELS},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(ROWS); index++) {
        g_autofree char *name = g_strndup(ROWS[index].query + strlen("op="), 16);
        print_row(g_strdelimit(name, "&", '\0'), time_query(queue, ROWS[index].query, false),
                  time_npp(&ROWS[index].filter), ROWS[index].copies * copy);
    }
}

static void compare_with_copy(Queue *queue, double copy) {
    static const char *const QUERIES[] = {
        "op=flip",
        "op=flip:vertical",
        "op=rotate:90",
        "op=rotate:270",
        "op=rotate:30",
        "op=invert",
        "op=adjust:1.1:1.2&op=invert&op=matrix:.393,.769,.189/.349,.686,.168/.272,.534,.131",
        "op=adjust:1.1:1.2:1.3:20:1.2&op=invert&op=matrix:.393,.769,.189/.349,.686,.168/"
        ".272,.534,.131",
        "op=equalize",
        "op=clahe",
        "op=pixelate:16",
        "op=dilate:15",
        "op=dilate:50",
        "op=dilate:500",
        "op=median:15",
        "op=median:50",
        "op=levels:20:200",
        "op=dog:1:3",
        "op=guided:8:0.01",
        "op=deconvolve:2:1",
        "op=denoise:10:2",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(QUERIES); index++) {
        const char *name = QUERIES[index] + strlen("op=");
        double ours = time_query(queue, QUERIES[index], false);
        printf("%-16.16s %9.1f %9s %8s %9.1f %8.2fx  %s\n", name, ours, "-", "-", copy, ours / copy,
               strlen(name) > 16 ? name : "");
    }
}

int main(int argument_count, char **arguments) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Backend) gpu = cuda_backend_new(0, 1 << 20, &error);
    Queue *queue = gpu ? gpu->open_queue(gpu, false, &error) : NULL;
    if (!queue) {
        g_printerr("kernels: %s\n", error->message);
        return EXIT_FAILURE;
    }
    setlinebuf(stdout);
    double copy = time_plain_copy();
    printf("%s, %dx%d, %d channels; a plain copy takes %.1f us\n", gpu->device.name, WIDTH, HEIGHT,
           CHANNELS, copy);
    const bool has_queries = argument_count > 1 && strchr(arguments[1], '=');
    if (!has_queries && g_strcmp0(arguments[1], "floats") != 0) {
        compare_with_npp(queue, copy, false);
        compare_resize(queue, copy);
        compare_nonlinear(queue, copy);
        compare_with_copy(queue, copy);
    }
    if (!has_queries && g_strcmp0(arguments[1], "integers") != 0) {
        puts("On floats, down to the resize:");
        compare_with_npp(queue, sizeof(float) * copy, true);
        compare_for_measuring(queue, copy);
    }
    for (int index = 1; has_queries && index < argument_count; index++) {
        printf("%.80s\n", arguments[index]);
        time_query(queue, arguments[index], true);
    }
    gpu->close_queue(queue);
    return EXIT_SUCCESS;
}
