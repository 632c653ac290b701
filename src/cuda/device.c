/* Finding the GPUs. */
#include "config.h"

#include "cuda/diagnosis.h"
#include "cuda/internal.h"

bool cuda_check(cudaError_t status, const char *doing, GError **error) {
    return status == cudaSuccess || fail(error, ERROR_DEVICE, "CUDA could not %s: %s (error %d)",
                                         doing, cudaGetErrorString(status), (int)status);
}

static atomic_bool lost;

void cuda_lose(void) {
    lost = true;
}

bool cuda_enter(const CudaBackend *cuda, GError **error) {
    return lost ? fail(error, ERROR_DEVICE, "the GPU has failed")
                : cuda_check(cudaSetDevice(cuda->number), "open the GPU", error);
}

CudaVersions cuda_versions(void) {
    CudaVersions versions = {.architectures = CUDA_ARCHITECTURES,
                             .runtime_version = CUDART_VERSION};
    cudaDriverGetVersion(&versions.driver_version);
    return versions;
}

bool cuda_count_devices(int32_t *count, GError **error) {
    /* CUDA would put the fastest card first, where nvidia-smi goes by the bus. */
    g_setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", false);
    /* Streams beyond CUDA's usual 8 would share hardware queues, and wait for each other. */
    g_setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
    cudaError_t status = cudaGetDeviceCount(count);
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
        const CudaKernel *kernel = cuda_kernel(variant);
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

bool cuda_open_device(CudaBackend *cuda, size_t *free_memory, GError **error) {
    DeviceInfo *device = &cuda->backend.device;
    struct cudaDeviceProp card;
    int has_watchdog = 0;
    if (!cuda_count_devices(&(int32_t){0}, error) || !cuda_enter(cuda, error) ||
        !cuda_check(cudaGetDeviceProperties(&card, cuda->number), "describe the GPU", error) ||
        !cuda_check(
            cudaDeviceGetAttribute(&has_watchdog, cudaDevAttrKernelExecTimeout, cuda->number),
            "describe the GPU", error) ||
        !load_kernels(&card, error))
        return false;
    g_strlcpy(device->name, card.name, sizeof device->name);
    g_snprintf(device->architecture, sizeof device->architecture, "sm_%d%d", card.major,
               card.minor);
    g_snprintf(device->bus_id, sizeof device->bus_id, "%08X:%02X:%02X.0", card.pciDomainID,
               card.pciBusID, card.pciDeviceID);
    device->processors = card.multiProcessorCount;
    device->has_watchdog = has_watchdog;
    return cuda_check(cudaMemGetInfo(free_memory, &device->total_memory), "read the free memory",
                      error);
}
