#include "config.h"

#include "tests/support/rig.h"

#include "base/arena.h"
#include "cuda/cuda.h"
#include "executor/packer.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { POISON = 0xa5 };

const Site *rig_site;

static void require(bool succeeded, GError *const *error) {
    if (!succeeded)
        g_error("%s", *error ? (*error)->message : "out of memory");
}

Backend *rig_open_gpu(void) {
    if (g_strcmp0(g_getenv("TEST_BACKEND"), "cuda") != 0)
        return NULL;
    GError *error = NULL;
    Backend *gpu = cuda_backend_new(0, 1 << 20, &error);
    require(gpu, &error);
    return gpu;
}

static uint8_t *allocate(bool on_device, size_t bytes) {
    void *memory = NULL;
    bytes = MAX(bytes, ARENA_ALIGNMENT);
#ifdef HAVE_CUDA
    if (on_device && cudaMalloc(&memory, bytes) == cudaSuccess) {
        cudaMemset(memory, POISON, bytes);
        cudaDeviceSynchronize();
    }
#endif
    if (!on_device && (memory = aligned_alloc(ARENA_ALIGNMENT, bytes)))
        memset(memory, POISON, bytes);
    require(memory, &(GError *){NULL});
    return memory;
}

static uint32_t number_from_environment(const char *name, uint32_t otherwise) {
    return g_getenv(name) ? (uint32_t)g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

uint32_t rig_seed(void) {
    return number_from_environment("TEST_SEED", 1);
}

int32_t rig_batches(int32_t usual) {
    return (int32_t)number_from_environment("TEST_BATCHES", (uint32_t)usual);
}

ImageHeader rig_header(Image shape) {
    return (ImageHeader){.format = FORMAT_PNG,
                         .width = shape.width,
                         .height = shape.height,
                         .channels = shape.channels,
                         .type = shape.type,
                         .orientation = 1,
                         .frames = 1};
}

Rig *rig_new(const Backend *backend, const char *query, Image shape) {
    ImageHeader header = rig_header(shape);
    return rig_new_with(query, &header, (PlanOptions){.backend = backend});
}

Rig *rig_new_with(const char *query, const ImageHeader *header, PlanOptions options) {
    GError *error = NULL;
    g_autoptr(Pipeline) pipeline = pipeline_parse(query, NULL, 0, rig_site, &error);
    require(pipeline, &error);
    options.max_pixels = UINT64_MAX;
    Plan *plan = plan_new(pipeline, &(Input){.header = *header}, 1, &options, &error);
    require(plan, &error);
    return rig_new_for(options.backend, plan);
}

Rig *rig_new_for(const Backend *backend, Plan *plan) {
    Rig *rig = g_new0(Rig, 1);
    rig->backend = backend;
    rig->plan = plan;
    Graph *graph = rig->plan->graph;
    rig->host = allocate(false, graph_space_bytes(graph, SPACE_HOST));
    rig->workspace = allocate(backend->memory != NULL, graph_space_bytes(graph, SPACE_WORKSPACE));
    graph_bind(graph, rig->host, rig->workspace);
    return rig;
}

void rig_free(Rig *rig) {
#ifdef HAVE_CUDA
    if (rig->backend->memory)
        cudaFree(g_steal_pointer(&rig->workspace));
#endif
    free(rig->workspace);
    free(rig->host);
    plan_free(rig->plan);
    g_free(rig);
}

Image rig_input(const Rig *rig) {
    return graph_image(rig->plan->graph, rig->plan->inputs->decoded);
}

Image rig_result(const Rig *rig) {
    return graph_image(rig->plan->graph, rig->plan->results[0].output);
}

static void fill_floats(float *samples, size_t count, GRand *random) {
    static const float RARE[] = {NAN, INFINITY, -INFINITY, -0.0F, 1e-40F, 3e38F};
    for (size_t index = 0; index < count; index++)
        samples[index] = (float)g_rand_double_range(random, -100, 300);
    for (int32_t left = g_rand_int_range(random, -8, 12); left > 0; left--)
        samples[g_rand_int(random) % count] = RARE[g_rand_int(random) % G_N_ELEMENTS(RARE)];
}

void rig_fill(const Image *image, uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    size_t bytes = image_bytes(image);
    if (image->type == SAMPLE_F32) {
        fill_floats((float *)image->data, bytes / sizeof(float), random);
        return;
    }
    for (size_t offset = 0; offset < bytes; offset += sizeof(uint32_t)) {
        uint32_t word = g_rand_int(random);
        memcpy(image->data + offset, &word, sizeof word);
    }
    for (int run = 0; run < 4; run++) {
        size_t start = (size_t)g_rand_double_range(random, 0, (double)bytes);
        size_t length = (size_t)g_rand_double_range(random, 0, (double)(bytes - start) / 4);
        memset(image->data + start, run % 2 ? 0xff : 0, length);
    }
}

void rig_run(Queue *queue, Rig *const *rigs, int32_t count, double rounds) {
    CostModel *costs = cost_model_new(queue->backend, 1);
    g_autofree Cursor *cursors = g_new(Cursor, (size_t)count);
    g_autofree Cursor **pointers = g_new(Cursor *, (size_t)count);
    double total_ms = 0;
    for (int32_t index = 0; index < count; index++) {
        cursors[index] = cursor_start(rigs[index]->plan->graph);
        pointers[index] = &cursors[index];
        total_ms += cost_model_predict_ms(costs, rigs[index]->plan->graph);
    }
    g_autofree Round *round = g_new(Round, 1);
    for (;;) {
        pack_round(round, pointers, count, costs, 2 * total_ms / rounds);
        if (round->launch_count == 0)
            break;
        GError *error = NULL;
        require(queue->backend->run(queue, round->launches, round->launch_count, &error), &error);
        round_finish(round);
    }
    cost_model_free(costs);
}
