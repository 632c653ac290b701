/* A sample job that runs on the calling thread, outside the lanes and outside admission. */
#pragma once

#include "base/host_pool.h"
#include "executor/executor.h"
#include "plan/plan.h"

typedef struct {
    const char *query;
    Format format; /* of the input; FORMAT_NPY for pixels that need no decoding */
    int32_t channels;
    SampleType type;
    bool only_for_gpu; /* left out of the CPU's calibration and self-test, which it would delay */
    bool is_progressive;
} Sample;

/* Together they reach every primitive but the blend and the statistics, whose launches are cut by
 * the cautious guess until they have been seen. Ends with a NULL query. */
extern const Sample SAMPLES[];

bool sample_suits(const Sample *sample, const Backend *backend);

/* Paints something like a photograph, interleaved: smooth shapes under a little noise. */
void sample_paint(const Image *picture);
/* A square of that. For a sample of pixels it is empty. */
GBytes *sample_file(const Sample *sample, int32_t side, GError **error);

typedef struct {
    Executor *executor;
    HostPool *pool;
    Queue *queue; /* borrowed, since opening one takes longer than a sample */
    Plan *plan;
    uint8_t *host, *device;
    size_t host_bytes, device_bytes;
} SampleRun;

/* `run` has only its executor, pool and queue set. `file` may be NULL if the pixels do not matter.
 * Any decoding on the CPU is left to the caller. */
bool sample_run_prepare(SampleRun *run, const Sample *sample, int32_t side, GBytes *file,
                        GError **error);
/* Calibrates the executor's cost model as it goes. */
bool sample_run_steps(const SampleRun *run, double budget_ms, GError **error);
void sample_run_clear(SampleRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleRun, sample_run_clear)
