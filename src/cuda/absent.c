/* What a build without the CUDA toolkit has in place of the CUDA back end. */
#include "cuda/cuda.h"

static void *fail_absent(GError **error) {
    fail(error, ERROR_NOT_IMPLEMENTED,
         "this prismd was built without CUDA; install the CUDA toolkit and build it again");
    return NULL;
}

CudaVersions cuda_versions(void) {
    return (CudaVersions){0};
}

bool cuda_count_devices(int32_t *count, GError **error) {
    *count = 0;
    return fail_absent(error);
}

Backend *cuda_backend_new(int32_t number G_GNUC_UNUSED, size_t memory_bytes G_GNUC_UNUSED,
                          GError **error) {
    return fail_absent(error);
}

bool cuda_find_compiler(GError **error) {
    return fail_absent(error);
}

GBytes *cuda_compile_filter(const char *path G_GNUC_UNUSED, const char *code G_GNUC_UNUSED,
                            const DeviceInfo *device G_GNUC_UNUSED, GError **error) {
    return fail_absent(error);
}
