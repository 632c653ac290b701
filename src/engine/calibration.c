/* Times the samples at start, so that a slow card gets smaller slices from its first request. */
#include "engine/internal.h"
#include "engine/sample_run.h"

/* Large enough to fill the device, and small enough not to delay the start. The first run is cut
 * by a cautious guess, and the second by what the first has shown. */
enum { GPU_SIDE = 2048, SMALLEST_SIDE = 128, RUNS = 2 };
#ifdef SANITIZED
enum { CPU_SIDE = SMALLEST_SIDE }; /* pixel loops are over ten times slower there */
#else
enum { CPU_SIDE = 256 };
#endif

static bool calibrate_at(SampleRun blank, const Sample *sample, int32_t side, GError **error) {
    const Executor *executor = blank.executor;
    /* Only a codec's time depends on what the pixels are. */
    g_autoptr(GBytes) file = NULL;
    if (executor->backend->runs_codecs && !(file = sample_file(sample, side, error)))
        return false;
    g_auto(SampleRun) sample_run = blank;
    bool succeeded = sample_run_prepare(&sample_run, sample, side, file, error);
    for (int run = 0; succeeded && run < RUNS; run++)
        succeeded = sample_run_steps(&sample_run, executor->budget_ms, error);
    return succeeded;
}

/* Launches too short to fill the device learn as much from a small sample, and a large one would
 * take them by the hundred thousand. */
static int32_t largest_side(const Executor *executor, const Sample *sample) {
    const double filling_ms = 0.1;
    if (!executor->backend->runs_codecs)
        return CPU_SIDE;
    if (executor->budget_ms < filling_ms)
        return GPU_SIDE / 4;
    /* A serial pass would delay the start, and has no rate to measure. */
    return sample->is_progressive || sample->format == FORMAT_PNG ? GPU_SIDE / 2 : GPU_SIDE;
}

/* At the largest size for which there is memory. */
static bool calibrate_with(SampleRun blank, const Sample *sample, GError **error) {
    for (int32_t side = largest_side(blank.executor, sample);; side /= 2) {
        g_autoptr(GError) failure = NULL;
        if (calibrate_at(blank, sample, side, &failure))
            return true;
        if (failure->code != ERROR_BAD_SETTING || side == SMALLEST_SIDE) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

bool calibrate(Executor *executor, HostPool *pool, GError **error) {
    Backend *backend = executor->backend;
    const SampleRun blank = {executor, pool, .queue = backend->open_queue(backend, false, error)};
    if (!blank.queue)
        return false;
    bool succeeded = true;
    for (const Sample *sample = SAMPLES; succeeded && sample->query; sample++)
        succeeded = !sample_suits(sample, backend) || calibrate_with(blank, sample, error);
    backend->close_queue(blank.queue);
    return succeeded;
}
