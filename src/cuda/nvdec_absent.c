/* What a build without NVDEC's headers has in its place. */
#include "cuda/internal.h"

void cuda_open_video(CudaBackend *cuda) {
    cuda->backend.why_no_video =
        "this prismd was built without NVDEC; install libffmpeg-nvenc-dev and build it again";
}
