// Planes to a dense array. A thread takes whole pixels, counted through the rows.
#include "kernels/batch.cuh"
#include "kernels/primitives.h"

namespace {

constexpr int THREADS = 256;
constexpr int UNIT_PIXELS = 8 * THREADS;

__device__ int read_integer(const Image &source, const uint8_t *row, int x) {
    return source.type == SAMPLE_U8 ? __ldg(row + x)
                                    : __ldg(reinterpret_cast<const uint16_t *>(row) + x);
}

__device__ float read_float(const Image &source, const uint8_t *row, int x) {
    return source.type == SAMPLE_F32 ? __ldg(reinterpret_cast<const float *>(row) + x)
                                     : float(read_integer(source, row, x));
}

__global__ void __launch_bounds__(THREADS) write_tensor(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Tensor &tensor = unit.step.tensor;
    const Image source = unit.step.source, target = unit.step.target;
    const SampleType dtype = target.type;
    for (int index = threadIdx.x; index < UNIT_PIXELS; index += THREADS) {
        const uint32_t pixel = unit.index * UNIT_PIXELS + index;
        const int x = pixel % target.width, y = pixel / target.width;
        if (y >= target.height)
            return;
        for (int channel = 0; channel < target.channels; channel++) {
            const uint8_t *row = image_row(&source, channel, y);
            uint8_t *address = tensor_address(&target, channel, x, y);
            if (type_is_float(dtype))
                tensor_store_real(dtype, address,
                                  tensor_real(read_float(source, row, x), tensor.scale[channel],
                                              tensor.offset[channel]));
            else
                tensor_store_integer(dtype, address, read_integer(source, row, x));
        }
    }
}

void describe(const Step *step, StepWork *work) {
    const float sample_cycles = 0.5f;
    const Image &target = step->target;
    const float pixel_cycles =
        target.channels * (sample_cycles + bytes_of_type(target.type) / BYTES_PER_CYCLE);
    add_pass(work, 0, align_up(size_t(target.width) * target.height, UNIT_PIXELS) / UNIT_PIXELS,
             UNIT_PIXELS * pixel_cycles);
}

const CudaKernel KERNEL = {"tensor", reinterpret_cast<const void *>(write_tensor), THREADS,
                           nullptr};

} // namespace

const CudaPrimitive CUDA_TENSOR = {describe, nullptr, {&KERNEL}};
