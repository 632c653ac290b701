/* What a build without the CUDA toolkit has in place of the CUDA back end. */
#include "cuda/cuda.h"

CudaVersions cuda_versions(void) {
    return (CudaVersions){0};
}

Backend *cuda_backend_new(size_t memory_bytes G_GNUC_UNUSED, GError **error) {
    fail(error, ERROR_NOT_IMPLEMENTED,
         "this prismd was built without CUDA; install the CUDA toolkit and build it again");
    return NULL;
}
