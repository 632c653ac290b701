/* Finding the GPU. */
#include "config.h"

#include "cuda/diagnosis.h"
#include "cuda/internal.h"

bool cuda_check(cudaError_t status, const char *doing, GError **error) {
    return status == cudaSuccess || fail(error, ERROR_DEVICE, "CUDA could not %s: %s (error %d)",
                                         doing, cudaGetErrorString(status), (int)status);
}

CudaVersions cuda_versions(void) {
    CudaVersions versions = {.architectures = CUDA_ARCHITECTURES,
                             .runtime_version = CUDART_VERSION};
    cudaDriverGetVersion(&versions.driver_version);
    return versions;
}

static bool find_device(GError **error) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return diagnose_driver(cuda_versions(), error);
    if (status == cudaErrorNoDevice)
        return fail(error, ERROR_DEVICE,
                    "the NVIDIA driver shows no GPU; check nvidia-smi, CUDA_VISIBLE_DEVICES and "
                    "the permissions of /dev/nvidia*");
    if (status == cudaErrorSystemDriverMismatch)
        return fail(error, ERROR_DEVICE,
                    "the NVIDIA kernel module and libcuda are of different versions; reboot to "
                    "finish updating the driver");
    return cuda_check(status, "start (is the nvidia-uvm module loaded?)", error);
}

/* Asking about a kernel also loads it, which would otherwise delay the first request to use it. */
static bool load_kernels(const struct cudaDeviceProp *card, GError **error) {
    for (int32_t variant = 0; variant < VARIANT_COUNT; variant++) {
        const Kernel *kernel = cuda_kernel(variant);
        struct cudaFuncAttributes attributes;
        cudaError_t status =
            kernel ? cudaFuncGetAttributes(&attributes, kernel->function) : cudaSuccess;
        if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
            return diagnose_missing_code(cuda_versions(), card->name,
                                         10 * card->major + card->minor, error);
        if (status == cudaErrorUnsupportedPtxVersion)
            return diagnose_driver(cuda_versions(), error);
        if (!cuda_check(status, "load the kernels", error))
            return false;
    }
    return true;
}

bool cuda_open_device(DeviceInfo *device, size_t *free_memory, GError **error) {
    struct cudaDeviceProp card;
    int has_watchdog = 0;
    if (!find_device(error) ||
        !cuda_check(cudaGetDeviceProperties(&card, 0), "describe the GPU", error) ||
        !cuda_check(cudaDeviceGetAttribute(&has_watchdog, cudaDevAttrKernelExecTimeout, 0),
                    "describe the GPU", error) ||
        !load_kernels(&card, error))
        return false;
    g_strlcpy(device->name, card.name, sizeof device->name);
    g_snprintf(device->architecture, sizeof device->architecture, "sm_%d%d", card.major,
               card.minor);
    device->processors = card.multiProcessorCount;
    device->has_watchdog = has_watchdog;
    return cuda_check(cudaMemGetInfo(free_memory, &device->total_memory), "read the free memory",
                      error);
}
