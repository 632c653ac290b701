/* What the CUDA back end's own files share. */
#pragma once

#include "cuda/cuda.h"
#include "kernels/kernel.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdatomic.h>

/* The variants of site filters follow the built-in ones. */
enum { VARIANT_COUNT = PRIMITIVE_COUNT * PRIMITIVE_MAX_KERNELS, FILTER_SLOTS = 256 };

typedef struct {
    CUmodule module; /* NULL if the slot is free */
    CudaKernel kernel;
    atomic_bool in_use;
} FilterSlot;

typedef struct {
    Backend backend;
    int32_t number;     /* CUDA's */
    void *managed_card; /* NVML's; or NULL */
    Variant variants[VARIANT_COUNT + FILTER_SLOTS];
    FilterSlot filters[FILTER_SLOTS];
    uint8_t *pinned; /* the engine's pool, once registered */
    size_t pinned_bytes;
    bool kernels_reach_pinned; /* at the host's own addresses, which is not so under WSL */
    bool registered_pinned;    /* only the first GPU has to */
} CudaBackend;

/* Turns a failed call into an error that says what was being done. */
bool cuda_check(cudaError_t status, const char *doing, GError **error);

/* catalogue.c: which kernels serve which primitive */

/* NULL for a transfer by copy engine, and for a number that no variant has. */
const CudaKernel *cuda_kernel(int32_t variant);
const CudaPrimitive *cuda_primitive(Primitive primitive);
Variant cuda_variant(int32_t variant);
void cuda_describe(const Step *step, StepWork *work);

/* device.c */

/* Describes the GPU, and checks that this binary runs on it. */
bool cuda_open_device(CudaBackend *cuda, size_t *free_memory, GError **error);
/* Directs this thread's next calls to the GPU. Fails once any GPU is lost, since from then on a
 * call could block for good. */
bool cuda_enter(const CudaBackend *cuda, GError **error);
void cuda_lose(void);

/* sensors.c */

void cuda_open_sensors(CudaBackend *cuda);
GpuReadings cuda_read_sensors(const Backend *backend);

/* nvdec.c */

/* Gives the back end its video engines, or the reason why it has none. */
void cuda_open_video(CudaBackend *cuda);

/* queue.c */

Queue *cuda_open_queue(Backend *backend, bool low_priority, GError **error);
bool cuda_run(Queue *queue, Launch *launches, int32_t launch_count, GError **error);
void cuda_close_queue(Queue *queue);

/* site_filters.c */

bool cuda_load_filter(Backend *backend, GBytes *module, int32_t *variant, GError **error);
void cuda_unload_filter(Backend *backend, int32_t variant);
void cuda_unload_unused_filters(CudaBackend *cuda);
void cuda_describe_filter(const Step *step, StepWork *work);
cudaError_t cuda_launch_filter(const CudaKernel *kernel, uint32_t blocks, size_t shared,
                               void **arguments, cudaStream_t stream);
