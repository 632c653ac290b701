/* Runs plans straight on a back end, with no engine, for tests and benchmarks. Aborts on failure.
 */
#pragma once

#include "plan/plan.h"

/* One plan with memory of its own, in allocations of the exact size so that sanitizers see a stray
 * access. Memory starts out poisoned. */
typedef struct {
    const Backend *backend;
    Plan *plan;
    uint8_t *host;
    uint8_t *workspace;
} Rig;

/* What queries may name beside the built-in operations. NULL unless a test sets it. */
extern const Site *rig_site;

/* The GPU if TEST_BACKEND is "cuda", where a missing one is fatal; otherwise NULL. */
Backend *rig_open_gpu(void);

/* TEST_SEED, or 1. */
uint32_t rig_seed(void);
/* How many batches of random cases to run: TEST_BATCHES, or `usual`. */
int32_t rig_batches(int32_t usual);

/* As if for a PNG of that shape, so that alpha and depth survive by default. */
ImageHeader rig_header(Image shape);
Rig *rig_new(const Backend *backend, const char *query, Image shape);
/* For plans with codec steps. `options.max_pixels` is ignored. */
Rig *rig_new_with(const char *query, const ImageHeader *header, PlanOptions options);
/* Takes a plan whose graph is laid out. */
Rig *rig_new_for(const Backend *backend, Plan *plan);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

Image rig_input(const Rig *rig);
Image rig_result(const Rig *rig);

/* Noise, with runs of the extreme values that overflow sums, or specks of unusual floats. */
void rig_fill(const Image *image, uint32_t seed);

/* Runs the rigs as one batch, in about `rounds` rounds: more of them cut finer slices. */
void rig_run(Queue *queue, Rig *const *rigs, int32_t count, double rounds);
