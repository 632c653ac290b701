#include "cuda/internal.h"
#include "kernels/primitives.h"

static const CudaPrimitive TRANSFER = {.describe = describe_transfer};

static const CudaPrimitive *const PRIMITIVES[PRIMITIVE_COUNT] = {
    [PRIMITIVE_UPLOAD] = &TRANSFER,
    [PRIMITIVE_DOWNLOAD] = &TRANSFER,
    [PRIMITIVE_DELIVER] = &CUDA_DELIVER,
    [PRIMITIVE_INTERLEAVE] = &CUDA_INTERLEAVE,
    [PRIMITIVE_YUV] = &CUDA_YUV,
    [PRIMITIVE_MAP] = &CUDA_MAP,
    [PRIMITIVE_CONVOLVE] = &CUDA_CONVOLVE,
    [PRIMITIVE_SEPARABLE] = &CUDA_SEPARABLE,
    [PRIMITIVE_RESAMPLE] = &CUDA_RESAMPLE,
    [PRIMITIVE_PLACE] = &CUDA_PLACE,
    [PRIMITIVE_WARP] = &CUDA_WARP,
    [PRIMITIVE_BLEND] = &CUDA_BLEND,
    [PRIMITIVE_MEDIAN] = &CUDA_MEDIAN,
    [PRIMITIVE_EXTREME] = &CUDA_EXTREME,
    [PRIMITIVE_BILATERAL] = &CUDA_BILATERAL,
    [PRIMITIVE_HISTOGRAM] = &CUDA_HISTOGRAM,
    [PRIMITIVE_CLAHE] = &CUDA_CLAHE,
    [PRIMITIVE_TENSOR] = &CUDA_TENSOR,
    [PRIMITIVE_BOUNDS] = &CUDA_BOUNDS,
    [PRIMITIVE_PALETTE] = &CUDA_PALETTE,
    [PRIMITIVE_DITHER] = &CUDA_DITHER,
    [PRIMITIVE_ARITHMETIC] = &CUDA_ARITHMETIC,
    [PRIMITIVE_FLOAT_CONVOLVE] = &CUDA_FLOAT_CONVOLVE,
    [PRIMITIVE_FLOAT_RESAMPLE] = &CUDA_FLOAT_RESAMPLE,
    [PRIMITIVE_PROJECT] = &CUDA_PROJECT,
    [PRIMITIVE_FOOTPRINT] = &CUDA_FOOTPRINT,
    [PRIMITIVE_FLOAT_MEDIAN] = &CUDA_FLOAT_MEDIAN,
    [PRIMITIVE_CANNY] = &CUDA_CANNY,
    [PRIMITIVE_DENOISE] = &CUDA_DENOISE,
    [PRIMITIVE_STATISTICS] = &CUDA_STATISTICS,
    [PRIMITIVE_JPEG_DECODE] = &CUDA_JPEG_DECODE,
    [PRIMITIVE_PNG_DECODE] = &CUDA_PNG_DECODE,
    [PRIMITIVE_JPEG_ENCODE] = &CUDA_JPEG_ENCODE,
    [PRIMITIVE_PNG_ENCODE] = &CUDA_PNG_ENCODE,
    [PRIMITIVE_VP8_ENCODE] = &CUDA_VP8_ENCODE,
    [PRIMITIVE_AV1_ENCODE] = &CUDA_AV1_ENCODE,
};

const CudaPrimitive *cuda_primitive(Primitive primitive) {
    return PRIMITIVES[primitive];
}

const CudaKernel *cuda_kernel(int32_t variant) {
    const CudaPrimitive *primitive = PRIMITIVES[variant / PRIMITIVE_MAX_KERNELS];
    return primitive ? primitive->kernels[variant % PRIMITIVE_MAX_KERNELS] : NULL;
}

Variant cuda_variant(int32_t variant) {
    const CudaKernel *kernel = cuda_kernel(variant);
    if (kernel)
        return (Variant){.name = kernel->name};
    bool uploads = variant / PRIMITIVE_MAX_KERNELS == PRIMITIVE_UPLOAD;
    return (Variant){uploads ? "upload" : "download", .is_transfer = true};
}

void cuda_describe(const Step *step, StepWork *work) {
    work->pass_count = 0;
    work->scratch_bytes = 0;
    if (step->primitive == PRIMITIVE_SITE_FILTER) {
        cuda_describe_filter(step, work);
        return;
    }
    PRIMITIVES[step->primitive]->describe(step, work);
    for (int32_t pass = 0; pass < work->pass_count; pass++)
        work->passes[pass].variant += (int32_t)step->primitive * PRIMITIVE_MAX_KERNELS;
}
