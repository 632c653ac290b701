/* Linked in front of the CUDA back end to make prismd-faulty, a daemon for tests only. Filtering an
 * image that is FAULTY_WIDTH pixels wide makes its GPU fail, and the height says how. The GPU is
 * real with TEST_BACKEND=cuda; otherwise there are two fake ones. */
#include "config.h"

#include "cuda/cuda.h"
#include "engine/internal.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/fake_video.h"

#include <unistd.h>

enum { FAULTY_WIDTH = 666, FAKE_GPUS = 2, FAKE_MEMORY_BYTES = 64 << 20 };

typedef enum {
    FAULT_NONE,
    FAULT_ILLEGAL_ACCESS, /* a kernel reads unmapped memory */
    FAULT_HUNG_LAUNCH,    /* a launch never seems to finish */
    FAULT_HUNG_DRIVER,    /* a call never returns */
    FAULT_COUNT,
} Fault;

__typeof__(cuda_count_devices) __real_cuda_count_devices, __wrap_cuda_count_devices;
__typeof__(cuda_backend_new) __real_cuda_backend_new, __wrap_cuda_backend_new;
__typeof__(calibrate) __real_calibrate, __wrap_calibrate;

static bool (*run_soundly)(Queue *queue, Launch *launches, int32_t launch_count, GError **error);
static _Thread_local bool launch_hangs;

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

__typeof__(cudaEventQuery) __real_cudaEventQuery, __wrap_cudaEventQuery;

cudaError_t __wrap_cudaEventQuery(cudaEvent_t event) {
    return launch_hangs ? cudaErrorNotReady : __real_cudaEventQuery(event);
}
#endif

static bool is_real(void) {
    return g_strcmp0(g_getenv("TEST_BACKEND"), "cuda") == 0;
}

static Fault fault_in(const Step *step) {
    const bool is_marked = step->primitive == PRIMITIVE_SEPARABLE &&
                           step->source.width == FAULTY_WIDTH && step->source.height < FAULT_COUNT;
    return is_marked ? (Fault)step->source.height : FAULT_NONE;
}

static bool run_with_fault(Queue *queue, Launch launch, Slice slice, GError **error) {
    const Fault fault = fault_in(slice.step);
    while (fault == FAULT_HUNG_DRIVER)
        pause();
    launch_hangs = fault == FAULT_HUNG_LAUNCH;
    if (!is_real()) {
        g_usleep(launch_hangs ? G_USEC_PER_SEC : 0);
        ((FakeGpu *)queue->backend)->dead = true;
        return run_soundly(queue, &launch, 1, error);
    }
    Step step = *slice.step;
    if (fault == FAULT_ILLEGAL_ACCESS)
        step.source.data = GSIZE_TO_POINTER(1 << 16);
    slice.step = &step;
    launch.slices = &slice;
    launch.slice_count = 1;
    return run_soundly(queue, &launch, 1, error);
}

static bool run(Queue *queue, Launch *launches, int32_t launch_count, GError **error) {
    for (const Launch *launch = launches; launch < launches + launch_count; launch++) {
        for (int32_t index = 0; index < launch->slice_count; index++) {
            if (fault_in(launch->slices[index].step) != FAULT_NONE)
                return run_with_fault(queue, *launch, launch->slices[index], error);
        }
    }
    return run_soundly(queue, launches, launch_count, error);
}

bool __wrap_cuda_count_devices(int32_t *count, GError **error) {
    *count = FAKE_GPUS;
    return !is_real() || __real_cuda_count_devices(count, error);
}

/* TEST_FULL_GPUS lists the fake GPUs whose memory another process has taken. They have video
 * decoders if TEST_VIDEO is set. */
static Backend *open_fake(int32_t number, size_t memory_bytes, GError **error) {
    const char *full = g_getenv("TEST_FULL_GPUS");
    if (full && strchr(full, '0' + number)) {
        fail(error, ERROR_DEVICE, "the fake GPU is out of memory");
        return NULL;
    }
    FakeGpu *gpu = fake_gpu_new(memory_bytes ? memory_bytes : FAKE_MEMORY_BYTES);
    gpu->backend.runs_codecs = true;
    gpu->backend.video = g_getenv("TEST_VIDEO") ? &FAKE_VIDEO_ENGINES : NULL;
    return &gpu->backend;
}

Backend *__wrap_cuda_backend_new(int32_t number, size_t memory_bytes, GError **error) {
    Backend *gpu = is_real() ? __real_cuda_backend_new(number, memory_bytes, error)
                             : open_fake(number, memory_bytes, error);
    if (gpu) {
        run_soundly = gpu->run;
        gpu->run = run;
    }
    return gpu;
}

/* A fake GPU states its rates exactly, and would take minutes over a real one's samples. */
bool __wrap_calibrate(Executor *executor, HostPool *pool, GError **error) {
    return (executor->backend->hardware == HARDWARE_GPU && !is_real()) ||
           __real_calibrate(executor, pool, error);
}
