/* The CUDA back end's table and its memory. */
#include "cuda/internal.h"

/* Enough lanes that one uploads, one downloads and the rest compute. */
enum { LANES = 4 };

/* Holds the largest allowed image with alpha, and leaves a big card mostly to others. */
static const size_t DEFAULT_MEMORY_LIMIT = (size_t)12 << 30;

/* No card runs below 1 GHz under load. Until it is measured, work may be ten times its estimate. */
static const double SLOW_CYCLES_PER_MS = 1e6, CAUTION = 10;

static size_t default_memory(const DeviceInfo *device, size_t free_memory) {
    size_t share = MIN(free_memory / 2, DEFAULT_MEMORY_LIMIT);
    return device->has_watchdog ? MIN(share, device->total_memory / 4) : share;
}

static bool take_memory(Backend *backend, size_t bytes, size_t free_memory, GError **error) {
    void *memory = NULL;
    cudaError_t status = cudaMalloc(&memory, TRIAL_MEMORY_BYTES + bytes);
    if (status == cudaErrorMemoryAllocation)
        return fail(error, ERROR_DEVICE, "%s has %zu MiB free, not %zu MiB; lower device-memory",
                    backend->device.name, free_memory >> 20, bytes >> 20);
    if (!cuda_check(status, "allocate device memory", error))
        return false;
    backend->trial_memory = memory;
    backend->memory = backend->trial_memory + TRIAL_MEMORY_BYTES;
    backend->memory_bytes = bytes;
    return true;
}

static bool pin(Backend *backend, uint8_t *host, size_t bytes, GError **error) {
    CudaBackend *cuda = (CudaBackend *)backend;
    if (!cuda_enter(cuda, error))
        return false;
    const cudaError_t status =
        cudaHostRegister(host, bytes, cudaHostRegisterMapped | cudaHostRegisterPortable);
    cuda->registered_pinned = status == cudaSuccess;
    if (status != cudaErrorHostMemoryAlreadyRegistered &&
        !cuda_check(status, "pin the host pool (a lower host-memory makes it smaller)", error))
        return false;
    cuda->pinned = host;
    cuda->pinned_bytes = bytes;
    void *mapped = NULL;
    if (!cuda_check(cudaHostGetDevicePointer(&mapped, host, 0), "map the host pool", error))
        return false;
    cuda->kernels_reach_pinned = mapped == host;
    return true;
}

typedef struct {
    const CudaBackend *cuda;
    void *memory;
} Kept;

static void release(void *context) {
    g_autofree Kept *kept = context;
    if (cuda_enter(kept->cuda, NULL))
        cudaFree(kept->memory);
}

static GBytes *keep(const Backend *backend, const uint8_t *host, size_t bytes, GError **error) {
    Kept kept = {(const CudaBackend *)backend, NULL};
    if (!cuda_enter(kept.cuda, error) ||
        !cuda_check(cudaMalloc(&kept.memory, bytes), "allocate device memory (lower device-memory)",
                    error))
        return NULL;
    g_autoptr(GBytes) copy =
        g_bytes_new_with_free_func(kept.memory, bytes, release, g_memdup2(&kept, sizeof kept));
    /* A copy from pageable memory may return before it has arrived. */
    const bool arrived =
        cuda_check(cudaMemcpy(kept.memory, host, bytes, cudaMemcpyHostToDevice),
                   "copy to the device", error) &&
        cuda_check(cudaStreamSynchronize(NULL), "finish a copy to the device", error);
    return arrived ? g_steal_pointer(&copy) : NULL;
}

static void free_backend(Backend *backend) {
    CudaBackend *cuda = (CudaBackend *)backend;
    if (cuda_enter(cuda, NULL)) {
        cuda_unload_unused_filters(cuda);
        if (cuda->registered_pinned)
            cudaHostUnregister(cuda->pinned);
        if (backend->trial_memory)
            cudaFree(backend->trial_memory);
    }
    g_free(cuda);
}

Backend *cuda_backend_new(int32_t number, size_t memory_bytes, GError **error) {
    CudaBackend *cuda = g_new0(CudaBackend, 1);
    cuda->number = number;
    for (int32_t variant = 0; variant < VARIANT_COUNT; variant++)
        cuda->variants[variant] = cuda_variant(variant);
    cuda->backend = (Backend){.name = "cuda",
                              .hardware = HARDWARE_GPU,
                              .variants = cuda->variants,
                              .variant_count = VARIANT_COUNT + FILTER_SLOTS,
                              .runs_codecs = true,
                              .lanes = LANES,
                              .describe = cuda_describe,
                              .pin = pin,
                              .keep = keep,
                              .open_queue = cuda_open_queue,
                              .run = cuda_run,
                              .close_queue = cuda_close_queue,
                              .free = free_backend,
                              .read_sensors = cuda_read_sensors,
                              .load_filter = cuda_load_filter,
                              .unload_filter = cuda_unload_filter};
    g_autoptr(Backend) backend = &cuda->backend;

    size_t free_memory = 0;
    if (!cuda_open_device(cuda, &free_memory, error))
        return NULL;
    backend->cycles_per_ms = backend->device.processors * SLOW_CYCLES_PER_MS;
    backend->work_per_ms = backend->cycles_per_ms / CAUTION;
    if (memory_bytes == 0)
        memory_bytes = default_memory(&backend->device, free_memory);
    if (!take_memory(backend, memory_bytes, free_memory, error))
        return NULL;
    cuda_open_sensors(cuda);
    cuda_open_video(cuda);
    return g_steal_pointer(&backend);
}
