// Fills a Binning's histograms. A block reads its band sixteen bytes at a time, counts in shared
// memory, and adds the result to scratch, which an earlier pass has cleared.
#pragma once

#include "kernels/samples.cuh"

constexpr int COUNT_THREADS = 512;

extern const CudaKernel CLEAR_SCRATCH;

// Asks for scratch, and adds a pass of CLEAR_SCRATCH, which is the primitive's kernel 0.
void describe_clearing(size_t scratch_bytes, StepWork *work);
// The cycles that count_coarsely takes for a band of at most `pixels`.
float coarse_band_work(const Binning &binning, const Image &image, int pixels);

template <typename Sample>
struct __align__(16) Samples {
    static constexpr int COUNT = 16 / sizeof(Sample);
    uint32_t words[4];

    __device__ uint32_t operator[](int index) const {
        if (sizeof(Sample) == 1)
            return __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
        return __byte_perm(words[index / 2], 0, index % 2 ? 0x4432 : 0x4410);
    }
};

template <typename Sample>
__device__ Samples<Sample> load_samples(const uint8_t *address) {
    const uint4 words = __ldg(reinterpret_cast<const uint4 *>(address));
    return {{words.x, words.y, words.z, words.w}};
}

// The band's columns from `first` to `end`, which are aligned and inside the image.
template <typename Sample, bool OfLuma, typename Visit>
__device__ void visit_interior(const Image &image, const BinningBand &band, bool skips_hidden,
                               int first, int end, Visit visit) {
    constexpr int COUNT = Samples<Sample>::COUNT;
    const uint32_t groups = (end - first) / COUNT;
#pragma unroll 1
    for (uint32_t item = threadIdx.x; item < groups * band.height; item += blockDim.x) {
        const int x = first + item % groups * COUNT, row = item / groups;
        const int y = border_index(BORDER_MIRROR, band.y + row, image.height);
        const auto load = [&](int plane) {
            return load_samples<Sample>(image_row(&image, plane, y) + x * sizeof(Sample));
        };
        const auto own = load(band.plane);
        const auto green = OfLuma ? load(1) : own, blue = OfLuma ? load(2) : own;
        const auto visit_one = [&](int index) {
            visit(OfLuma ? map_luma(own[index], green[index], blue[index]) : own[index]);
        };
        if (skips_hidden) {
            const auto alpha = load(image.channels - 1);
#pragma unroll
            for (int index = 0; index < COUNT; index++) {
                if (alpha[index] != 0)
                    visit_one(index);
            }
        } else {
#pragma unroll
            for (int index = 0; index < COUNT; index++)
                visit_one(index);
        }
    }
}

// The band's other columns, a pixel at a time.
template <typename Sample, bool OfLuma, typename Visit>
__device__ void visit_fringe(const Image &image, const BinningBand &band, bool skips_hidden,
                             int first, int end, Visit visit) {
    const uint32_t columns = band.width - (end - first);
#pragma unroll 1
    for (uint32_t item = threadIdx.x; item < columns * band.height; item += blockDim.x) {
        const int row = item / columns;
        int column = item % columns;
        column += band.x + column < first ? 0 : end - first;
        const int x = border_index(BORDER_MIRROR, band.x + column, image.width);
        const int y = border_index(BORDER_MIRROR, band.y + row, image.height);
        const auto load = [&](int plane) {
            return load_sample(image_row(&image, plane, y), x, sizeof(Sample));
        };
        if (!skips_hidden || load(image.channels - 1) != 0)
            visit(OfLuma ? map_luma(load(0), load(1), load(2)) : load(band.plane));
    }
}

// The block's threads share the calls of `visit(level)`.
template <typename Sample, bool OfLuma, typename Visit>
__device__ void visit_band(const Image &image, const BinningBand &band, bool skips_hidden,
                           Visit visit) {
    constexpr int COUNT = Samples<Sample>::COUNT;
    const int first = divide_up(band.x, COUNT) * COUNT;
    const int end = max(first, min(band.x + band.width, image.width) / COUNT * COUNT);
    visit_interior<Sample, OfLuma>(image, band, skips_hidden, first, end, visit);
    visit_fringe<Sample, OfLuma>(image, band, skips_hidden, first, end, visit);
}

// Each lane has a histogram in a bank of its own, so that a warp's atomics never collide, whatever
// the picture.
using LaneCounts = uint32_t[COARSE_BINS][WARP];

__device__ inline LaneCounts &lane_counts() {
    __shared__ __align__(16) LaneCounts counts;
    return counts;
}

// All threads must call this. Each starts at another bank.
__device__ inline void add_lane_counts(uint32_t *totals) {
    constexpr int QUADS = WARP / 4;
    __syncthreads();
    if (threadIdx.x >= COARSE_BINS)
        return;
    const auto quads = reinterpret_cast<const uint4 *>(lane_counts()[threadIdx.x]);
    uint32_t count = 0;
#pragma unroll
    for (int turn = 0; turn < QUADS; turn++) {
        const uint4 quad = quads[(threadIdx.x + turn) % QUADS];
        count += quad.x + quad.y + quad.z + quad.w;
    }
    if (count > 0)
        atomicAdd(totals + threadIdx.x, count);
}

// For a block of COUNT_THREADS.
template <typename Sample, bool OfLuma = false>
__device__ void count_coarsely(const Step &step, const Binning &binning, const BinningBand &band) {
    const Image image = step.source;
    LaneCounts &counts = lane_counts();
#pragma unroll
    for (int first = 0; first < int(sizeof counts / sizeof(uint4)); first += COUNT_THREADS)
        reinterpret_cast<uint4 *>(counts)[first + threadIdx.x] = {};
    __syncthreads();
    uint32_t *const own = &counts[0][lane_index()];
    visit_band<Sample, OfLuma>(image, band, binning.skips_hidden, [&](uint32_t level) {
        atomicAdd(own + (level >> 8 * (sizeof(Sample) - 1)) * WARP, 1);
    });
    add_lane_counts(binning_counts(&binning, step.scratch, band.histogram));
}
