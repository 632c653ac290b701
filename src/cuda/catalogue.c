#include "cuda/internal.h"
#include "kernels/filters.h"

static const Kernel *const KERNELS[VARIANT_COUNT] = {
    [VARIANT_INTERLEAVE] = &KERNEL_INTERLEAVE,
    [VARIANT_MAP] = &KERNEL_MAP,
    [VARIANT_CONVOLVE_NARROW] = &KERNEL_CONVOLVE_NARROW,
    [VARIANT_CONVOLVE_WIDE] = &KERNEL_CONVOLVE_WIDE,
    [VARIANT_SEPARABLE_32] = &KERNEL_SEPARABLE_32,
    [VARIANT_SEPARABLE_64] = &KERNEL_SEPARABLE_64,
    [VARIANT_SEPARABLE_96] = &KERNEL_SEPARABLE_96,
    [VARIANT_SEPARABLE_LINES] = &KERNEL_SEPARABLE_LINES,
};

static void describe_transfer(const Step *step, StepWork *work) {
    enum { BUS_SLOWDOWN = 50 }; /* PCIe against device memory */
    add_pass(work, step->primitive == PRIMITIVE_UPLOAD ? VARIANT_UPLOAD : VARIANT_DOWNLOAD,
             align_up(image_bytes(&step->source), TRANSFER_UNIT_BYTES) / TRANSFER_UNIT_BYTES,
             (float)MIN(image_bytes(&step->source), TRANSFER_UNIT_BYTES) * BUS_SLOWDOWN /
                 BYTES_PER_CYCLE);
}

static const CudaPrimitive TRANSFER = {.describe = describe_transfer};

static const CudaPrimitive *const PRIMITIVES[PRIMITIVE_COUNT] = {
    [PRIMITIVE_UPLOAD] = &TRANSFER,
    [PRIMITIVE_DOWNLOAD] = &TRANSFER,
    [PRIMITIVE_INTERLEAVE] = &CUDA_INTERLEAVE,
    [PRIMITIVE_MAP] = &CUDA_MAP,
    [PRIMITIVE_CONVOLVE] = &CUDA_CONVOLVE,
    [PRIMITIVE_SEPARABLE] = &CUDA_SEPARABLE,
};

const Kernel *cuda_kernel(int32_t variant) {
    return KERNELS[variant];
}

const CudaPrimitive *cuda_primitive(Primitive primitive) {
    return PRIMITIVES[primitive];
}

Variant cuda_variant(int32_t variant) {
    if (KERNELS[variant])
        return (Variant){.name = KERNELS[variant]->name};
    return (Variant){variant == VARIANT_UPLOAD ? "upload" : "download", .is_transfer = true};
}

void cuda_describe(const Step *step, StepWork *work) {
    work->pass_count = 0;
    work->scratch_bytes = 0;
    PRIMITIVES[step->primitive]->describe(step, work);
}
