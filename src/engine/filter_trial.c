/* Nothing is known of a new site filter's cost, so it is tried on small pictures, in search of the
 * arguments and pixels that make it slowest. Every launch then fits the budget even at that pace.
 */
#include "engine/internal.h"
#include "image/stream.h"
#include "ops/site_filter_operation.h"

#include <math.h>
#include <string.h>

/* So few tiles that each has a multiprocessor to itself, and a launch lasts as long as one block.
 */
enum { TILES_A_SIDE = 4, TILES = TILES_A_SIDE * TILES_A_SIDE };

/* Places in the back end's trial memory. */
typedef enum { PICTURE_NOISE, PICTURE_BLACK, PICTURE_WHITE, PICTURE_RESULT } Picture;

/* Waiting behind jobs only adds time, so the shortest of a few runs counts. */
enum { RUNS = 3 };

/* An extreme is approached in strides that grow by this, so that a filter which would run for
 * minutes there is refused on the way. */
enum { STRIDE_GROWTH = 16, STRIDES = 7 };

/* For what the search misses, and for the last wave of blocks. */
static const double MARGIN = 2;
/* A smaller budget cannot hold a block of every built-in kernel either. */
static const double LEAST_LIMIT_MS = 1;

typedef struct {
    float numbers[SITE_FILTER_MAX_ARGUMENTS];
    Picture picture;
    Launch timing; /* without its slices */
} Attempt;

typedef struct {
    const SiteFilterOperation *operation;
    Backend *backend;
    Queue *queue;
    double limit_ms;
    Attempt slowest;
} Trial;

static Image picture_in(uint8_t *memory, Picture picture) {
    Image image = image_planar(TILES_A_SIDE * SITE_FILTER_TILE_WIDTH,
                               TILES_A_SIDE * SITE_FILTER_TILE_HEIGHT, 3, SAMPLE_U8);
    image.data = memory + picture * image_bytes(&image);
    return image;
}

/* Times a launch that does the whole step `copies` times over. */
static bool run_step(const Trial *trial, const Step *step, int32_t copies, Launch *timing,
                     GError **error) {
    StepWork work;
    trial->backend->describe(step, &work);
    const Pass *pass = &work.passes[0];
    Slice slices[LAUNCH_MAX_SLICES];
    for (int32_t index = 0; index < copies; index++)
        slices[index] = (Slice){step, .unit_count = pass->units};
    *timing = (Launch){pass->variant, copies, NULL, (double)copies * pass->units * pass->unit_work,
                       INFINITY};
    for (int run = 0; run < RUNS; run++) {
        Launch launch = *timing;
        launch.slices = slices;
        if (!trial->backend->run(trial->queue, &launch, 1, error))
            return false;
        timing->elapsed_ms = MIN(timing->elapsed_ms, launch.elapsed_ms);
    }
    return true;
}

static bool upload_pictures(const Trial *trial, GError **error) {
    g_autofree uint8_t *host = g_malloc0(TRIAL_MEMORY_BYTES);
    const Image noise = picture_in(host, PICTURE_NOISE), white = picture_in(host, PICTURE_WHITE);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t byte = 0; byte < image_bytes(&noise); byte++)
        noise.data[byte] = (uint8_t)g_rand_int(random);
    memset(white.data, UINT8_MAX, image_bytes(&white));
    Step step = {.primitive = PRIMITIVE_UPLOAD};
    step.source = step.target = image_of_bytes(TRIAL_MEMORY_BYTES);
    step.source.data = host;
    step.target.data = trial->backend->trial_memory;
    return run_step(trial, &step, 1, &(Launch){0}, error);
}

static bool run_attempt(const Trial *trial, Attempt *attempt, int32_t copies, GError **error) {
    Step step =
        site_filter_operation_step(trial->operation, trial->backend->index, attempt->numbers);
    step.source = picture_in(trial->backend->trial_memory, attempt->picture);
    step.target = picture_in(trial->backend->trial_memory, PICTURE_RESULT);
    return run_step(trial, &step, copies, &attempt->timing, error);
}

static bool fail_too_slow(const Trial *trial, const Attempt *attempt, GError **error) {
    const SiteFilterOperation *operation = trial->operation;
    g_autoptr(GString) call = g_string_new(operation->operation.name);
    for (int32_t i = 0; i < operation->argument_count; i++)
        g_string_append_printf(call, ":%s=%g", operation->arguments[i].name, attempt->numbers[i]);
    return fail(error, ERROR_BROKEN_FILTER,
                "%s takes %.3g ms for one tile, and a launch may take %g; do less for each pixel, "
                "narrow the arguments' ranges, or raise max-launch-ms",
                call->str, attempt->timing.elapsed_ms, trial->limit_ms);
}

static bool try_pictures(Trial *trial, Attempt attempt, GError **error) {
    for (attempt.picture = 0; attempt.picture < PICTURE_RESULT; attempt.picture++) {
        if (!run_attempt(trial, &attempt, 1, error))
            return false;
        if (attempt.timing.elapsed_ms > trial->limit_ms)
            return fail_too_slow(trial, &attempt, error);
        if (attempt.timing.elapsed_ms > trial->slowest.timing.elapsed_ms)
            trial->slowest = attempt;
    }
    return true;
}

/* From the slowest attempt so far, moves `count` arguments together to one end of their ranges. */
static bool approach(Trial *trial, int32_t first, int32_t count, bool upwards, GError **error) {
    const Attempt start = trial->slowest;
    Attempt attempt = start;
    for (int stride = 1; stride <= STRIDES; stride++) {
        const double share = pow(STRIDE_GROWTH, stride - STRIDES);
        bool moved = false;
        for (int32_t i = first; i < first + count; i++) {
            const Argument *argument = &trial->operation->arguments[i];
            const double end = upwards ? argument->maximum : argument->minimum;
            double number = end * share + start.numbers[i] * (1 - share);
            number = argument->type == ARGUMENT_INTEGER ? round(number) : number;
            moved |= attempt.numbers[i] != (float)number;
            attempt.numbers[i] = (float)number;
        }
        if (moved && !try_pictures(trial, attempt, error))
            return false;
    }
    return true;
}

/* Starts from the defaults. Then tries each argument at both ends, and all of them at once. */
static bool find_slowest(Trial *trial, GError **error) {
    const int32_t count = trial->operation->argument_count;
    for (int32_t i = 0; i < count; i++) {
        const Argument *argument = &trial->operation->arguments[i];
        trial->slowest.numbers[i] =
            (float)(argument->fallback ? g_ascii_strtod(argument->fallback, NULL)
                                       : argument->minimum);
    }
    bool fits = try_pictures(trial, trial->slowest, error);
    for (int32_t i = 0; fits && i < count; i++)
        fits = approach(trial, i, 1, false, error) && approach(trial, i, 1, true, error);
    return fits && (count < 2 || (approach(trial, 0, count, false, error) &&
                                  approach(trial, 0, count, true, error)));
}

/* Runs the slowest attempt in as large a launch as the limit allows. */
static bool fill_device(Trial *trial, GError **error) {
    int32_t copies = clamp32(trial->backend->device.processors / TILES, 1, LAUNCH_MAX_SLICES);
    while (run_attempt(trial, &trial->slowest, copies, error)) {
        if (copies == LAUNCH_MAX_SLICES || 2 * trial->slowest.timing.elapsed_ms > trial->limit_ms)
            return true;
        copies = MIN(2 * copies, LAUNCH_MAX_SLICES);
    }
    return false;
}

static bool calibrate_filter(Engine *engine, Executor *gpu, SiteFilterOperation *operation,
                             GError **error) {
    Backend *backend = gpu->backend;
    g_autoptr(GError) cause = NULL;
    Trial trial = {.operation = operation,
                   .backend = backend,
                   .queue = backend->open_queue(backend, false, &cause),
                   .limit_ms = MAX(gpu->budget_ms, LEAST_LIMIT_MS)};
    if (!trial.queue)
        return fail(error, ERROR_BROKEN_FILTER, "%s", cause->message);
    bool timed = upload_pictures(&trial, &cause) && find_slowest(&trial, &cause) &&
                 fill_device(&trial, &cause);
    backend->close_queue(trial.queue);
    if (!timed && cause->code == ERROR_DEVICE) {
        engine_lose_device(engine, cause);
        return fail(error, ERROR_DEVICE,
                    "the GPU failed while the filter was tried (%s); look for an index out of "
                    "bounds or a loop without end, or remove the file",
                    cause->message);
    }
    if (!timed)
        return fail(error, ERROR_BROKEN_FILTER, "%s", cause->message);
    const Launch *timing = &trial.slowest.timing;
    const double unit_ms = timing->elapsed_ms / (timing->slice_count * TILES);
    operation->loaded[backend->index].worst_unit_work =
        (float)(MARGIN * unit_ms * backend->cycles_per_ms);
    cost_model_start_over(gpu->costs, timing);
    return true;
}

bool engine_load_filter(Engine *engine, int32_t device, SiteFilterOperation *operation,
                        GBytes *module, GError **error) {
    Executor *gpu = engine->devices[device];
    LoadedFilter *loaded = &operation->loaded[device];
    if (gpu->backend->load_filter(gpu->backend, module, &loaded->variant, error)) {
        loaded->backend = gpu->backend;
        operation->device_lost = &engine->device_lost;
        if (calibrate_filter(engine, gpu, operation, error))
            return true;
    }
    g_prefix_error(error, "%s: ", operation->path);
    return false;
}
