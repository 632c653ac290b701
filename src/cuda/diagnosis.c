#include "cuda/diagnosis.h"

enum { OLDEST_CAPABILITY = 61, OLDEST_CAPABILITY_OF_CUDA_13 = 75 };

static int major_of(int32_t version) {
    return version / 1000;
}

static int minor_of(int32_t version) {
    return version % 1000 / 10;
}

bool diagnose_driver(CudaVersions versions, GError **error) {
    if (versions.driver_version == 0)
        return fail(error, ERROR_DEVICE,
                    "no NVIDIA driver is loaded (libcuda.so.1 was not found); install the driver, "
                    "or in a container pass the GPU in");
    return fail(error, ERROR_DEVICE,
                "the NVIDIA driver is too old: it runs CUDA up to %d.%d, and prismd was built with "
                "%d.%d; update the driver, or rebuild with an older toolkit (--with-cuda=DIR)",
                major_of(versions.driver_version), minor_of(versions.driver_version),
                major_of(versions.runtime_version), minor_of(versions.runtime_version));
}

bool diagnose_missing_code(CudaVersions versions, const char *card, int32_t capability,
                           GError **error) {
    if (capability < OLDEST_CAPABILITY)
        return fail(error, ERROR_DEVICE,
                    "%s (sm_%d) is too old: prismd needs sm_%d or later; use a newer card, or "
                    "--backend cpu",
                    card, capability, OLDEST_CAPABILITY);
    bool needs_older_toolkit =
        capability < OLDEST_CAPABILITY_OF_CUDA_13 && major_of(versions.runtime_version) >= 13;
    return fail(error, ERROR_DEVICE,
                "this prismd has no code for %s (sm_%d), only for %s; rebuild it with "
                "--with-cuda-arch=%d%s",
                card, capability, versions.architectures, capability,
                needs_older_toolkit ? " and CUDA 12 or older" : "");
}
