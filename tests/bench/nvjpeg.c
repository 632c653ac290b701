/* How fast nvJPEG decodes the given files, by each of its routes, with nothing else to do: the
 * bytes start in pinned memory and the pixels stay on the device.
 *
 * Prints one line of JSON for each route, with its rate or why it has none. */
#include "nvjpeg_decoder.h"

#include "base/numbers.h"

#include <jansson.h>
#include <pthread.h>
#include <stdio.h>

/* The H100's seven engines are busiest with batches of a multiple of seven. */
static const Route ROUTES[] = {
    {"hardware", NVJPEG_BACKEND_HARDWARE, .batch = 28, .threads = 1},
    {"hardware", NVJPEG_BACKEND_HARDWARE, .batch = 14, .threads = 4},
    {"GPU Huffman", NVJPEG_BACKEND_GPU_HYBRID, .batch = 1},
    {"CPU Huffman", NVJPEG_BACKEND_HYBRID, .batch = 1},
};

enum { ROW_ALIGNMENT = 256, MCU_SIDE = 16 };

typedef struct {
    nvjpegHandle_t library;
    const Route *route;
    const Inputs *inputs;
    double seconds;
    pthread_barrier_t warm;
} Trial;

typedef struct {
    Trial *trial;
    GThread *thread;
    int next_input;
    double rate;
    GError *error;
} Worker;

static bool decode_batch(Worker *worker, Decoder *decoder) {
    int first = worker->next_input;
    worker->next_input += worker->trial->route->batch;
    return decoder_run(decoder, first, &worker->error);
}

/* nvJPEG grows its buffers as it meets larger files, so each worker first sees them all. */
static bool warm_up(Worker *worker, Decoder *decoder) {
    const Trial *trial = worker->trial;
    for (int i = 0; i <= divide_up(trial->inputs->count, trial->route->batch); i++) {
        if (!decode_batch(worker, decoder))
            return false;
    }
    return true;
}

static void measure(Worker *worker, Decoder *decoder) {
    const int first = worker->next_input;
    const int64_t start = g_get_monotonic_time();
    double elapsed = 0;
    while (elapsed < worker->trial->seconds && decode_batch(worker, decoder)) {
        elapsed = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        worker->rate = (worker->next_input - first) / elapsed;
    }
}

static void *work(void *argument) {
    Worker *worker = argument;
    Trial *trial = worker->trial;
    g_autoptr(Decoder) decoder =
        decoder_new(trial->library, trial->route, trial->inputs, &worker->error);
    bool ready = decoder && warm_up(worker, decoder);
    pthread_barrier_wait(&trial->warm);
    if (ready)
        measure(worker, decoder);
    /* Freeing device memory would stall the workers that are still being timed. */
    pthread_barrier_wait(&trial->warm);
    return NULL;
}

/* Images a second; meaningless if `error` is set. */
static double run_trial(Trial *trial, int threads, GError **error) {
    if (!SUCCEEDS(nvjpegCreateEx(trial->route->backend, NULL, NULL, NVJPEG_FLAGS_DEFAULT,
                                 &trial->library),
                  error))
        return 0;
    pthread_barrier_init(&trial->warm, NULL, (unsigned)threads);
    g_autofree Worker *workers = g_new(Worker, (size_t)threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (Worker){.trial = trial, .next_input = i};
        workers[i].thread = g_thread_new("nvjpeg", work, &workers[i]);
    }
    double rate = 0;
    for (Worker *worker = workers; worker < workers + threads; worker++) {
        g_thread_join(worker->thread);
        rate += worker->rate;
        if (!*error)
            *error = g_steal_pointer(&worker->error);
        g_clear_error(&worker->error);
    }
    pthread_barrier_destroy(&trial->warm);
    nvjpegDestroy(trial->library);
    return rate;
}

static void report_route(const Route *route, const Inputs *inputs, double seconds) {
    const int threads = route->threads ? route->threads : (int)g_get_num_processors();
    g_autoptr(GError) error = NULL;
    Trial trial = {.route = route, .inputs = inputs, .seconds = seconds};
    double rate = run_trial(&trial, threads, &error);
    json_auto_t *line =
        json_pack("{ss si si sf ss*}", "name", route->name, "batch", route->batch, "threads",
                  threads, "rate", error ? 0 : rate, "error", error ? error->message : NULL);
    json_dumpf(line, stdout, 0);
    puts("");
    fflush(stdout);
}

static bool load_file(nvjpegHandle_t library, const char *path, Inputs *inputs, GError **error) {
    g_autofree char *bytes = NULL;
    size_t size;
    void *pinned;
    if (!g_file_get_contents(path, &bytes, &size, error) ||
        !SUCCEEDS(cudaMallocHost(&pinned, size), error))
        return false;
    inputs->files[inputs->count] = memcpy(pinned, bytes, size);
    inputs->sizes[inputs->count++] = size;

    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t subsampling;
    if (!SUCCEEDS(
            nvjpegGetImageInfo(library, pinned, size, &components, &subsampling, widths, heights),
            error))
        return false;
    inputs->row_bytes = MAX(inputs->row_bytes, align_up((size_t)widths[0], ROW_ALIGNMENT));
    inputs->rows = MAX(inputs->rows, align_up((size_t)heights[0], MCU_SIDE));
    return true;
}

static bool load_files(char **paths, Inputs *inputs, GError **error) {
    nvjpegHandle_t library;
    if (!SUCCEEDS(nvjpegCreateSimple(&library), error))
        return false;
    bool loaded = true;
    while (loaded && *paths)
        loaded = load_file(library, *paths++, inputs, error);
    nvjpegDestroy(library);
    return loaded;
}

int main(int argc, char **argv) {
    const double seconds = argc > 2 ? g_ascii_strtod(argv[1], NULL) : 0;
    if (seconds <= 0) {
        fputs("usage: nvjpeg SECONDS FILE...\n", stderr);
        return 2;
    }
    g_autofree const unsigned char **files = g_new(const unsigned char *, (size_t)argc);
    g_autofree size_t *sizes = g_new(size_t, (size_t)argc);
    Inputs inputs = {.files = files, .sizes = sizes};
    g_autoptr(GError) error = NULL;
    if (!load_files(argv + 2, &inputs, &error)) {
        fprintf(stderr, "nvjpeg: %s\n", error->message);
        return 1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++)
        report_route(&ROUTES[i], &inputs, seconds);
    return 0;
}
