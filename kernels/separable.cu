// Separable convolution of 8-bit planes with a radius up to 40, both passes in one kernel.
//
// A block loads a tile and its halo into shared memory, and each warp walks down two strips of it,
// 16 rows at a time. The horizontal product leaves each lane with four rows of one column, which is
// just what the vertical product wants as its operand. So the middle values never leave registers.
#include "kernels/band.cuh"
#include "kernels/convolve_wide.cuh"
#include "kernels/tile.cuh"

namespace {

constexpr int TILE_WIDTH = 128;
constexpr int MAX_STEPS = 3;
constexpr int DIGITS = 2, HIGH = 0, LOW = 1;

__host__ __device__ constexpr int tile_height(int steps) {
    return steps == MAX_STEPS ? 112 : 128; // within 48 KiB
}

// An odd number of 16-byte chunks to a row, and this skew, keep the loads free of bank conflicts.
__host__ __device__ constexpr TileLayout tile_layout(int steps) {
    return {TILE_WIDTH + WINDOW_STEP * steps + 16, 32};
}

template <int Steps>
struct BandMatrices {
    LeftMatrix digits[DIGITS][Steps];

    __device__ explicit BandMatrices(const uint8_t *packed) {
#pragma unroll
        for (int digit = 0; digit < DIGITS; digit++) {
#pragma unroll
            for (int step = 0; step < Steps; step++)
                digits[digit][step] =
                    BandStep(packed + digit * (WINDOW_STEP * Steps + STRIP) + WINDOW_STEP * step)
                        .transposed();
        }
    }

    __device__ void multiply(int (&sums)[4], int digit, const RightMatrix (&window)[Steps]) const {
#pragma unroll
        for (int step = 0; step < Steps; step++)
            multiply_add<Samples::Right>(sums, digits[digit][step], window[step]);
    }
};

// The latest middle values of one half of a strip's columns, as bytes.
template <int Steps>
struct MiddleWindow {
    RightMatrix digits[DIGITS][Steps] = {};

    // Drops the oldest 16 rows and takes the lane's four values of the next 16.
    __device__ void push(int first, int second, int third, int fourth) {
        uint32_t front = __byte_perm(first, second, 0x5140);
        uint32_t back = __byte_perm(third, fourth, 0x5140);
        uint32_t newest[DIGITS] = {__byte_perm(front, back, 0x7632),
                                   __byte_perm(front, back, 0x5410)};
#pragma unroll
        for (int digit = 0; digit < DIGITS; digit++) {
#pragma unroll
            for (int step = 0; step < Steps; step++) {
                uint32_t(&words)[2] = digits[digit][step].words;
                words[0] = words[1];
                words[1] = step + 1 < Steps ? digits[digit][step + 1].words[0] : newest[digit];
            }
        }
    }
};

template <int Steps>
struct Strip {
    MiddleWindow<Steps> halves[2];

    // `samples` is the lane's first word of the window, in the row strip_position(0).
    __device__ void filter_across(const uint8_t *samples, const BandMatrices<Steps> &band, int bias,
                                  int shift) {
        int sums[2][4] = {};
#pragma unroll
        for (int rows = 0; rows < 2; rows++) {
            RightMatrix window[Steps];
#pragma unroll
            for (int step = 0; step < Steps; step++) {
                const uint8_t *words =
                    samples + 2 * rows * tile_layout(Steps).stride + WINDOW_STEP * step;
                window[step] = {{word_at(words), word_at(words + 16)}};
            }
            band.multiply(sums[rows], HIGH, window);
            carry_digit(sums[rows], bias);
            band.multiply(sums[rows], LOW, window);
        }
#pragma unroll
        for (int half = 0; half < 2; half++)
            halves[half].push(sums[0][2 * half] >> shift, sums[0][2 * half + 1] >> shift,
                              sums[1][2 * half] >> shift, sums[1][2 * half + 1] >> shift);
    }

    // Gives four neighbouring sums in each of the rows strip_position(0) and strip_position(1).
    __device__ void filter_down(int4 (&rows)[2], const BandMatrices<Steps> &band, int bias) const {
        int sums[2][4] = {};
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const auto &middle = halves[half].digits;
            band.multiply(sums[half], HIGH, middle[HIGH]);
            carry_digit(sums[half], 0);
            band.multiply(sums[half], HIGH, middle[LOW]);
            band.multiply(sums[half], LOW, middle[HIGH]);
            carry_digit(sums[half], bias);
            band.multiply(sums[half], LOW, middle[LOW]);
        }
        rows[0] = {sums[0][0], sums[0][1], sums[1][0], sums[1][1]};
        rows[1] = {sums[0][2], sums[0][3], sums[1][2], sums[1][3]};
    }
};

struct Finisher {
    Finish finish;
    int shift, amount, threshold;
    uint64_t reciprocal;

    // `original` is where the tile has the same four samples.
    __device__ uint32_t pack(int4 sums, const uint8_t *original) const {
        if (finish == FINISH_LINEAR)
            return pack_clipped_bytes(sums.x >> shift, sums.y >> shift, sums.z >> shift,
                                      sums.w >> shift);
        if (finish == FINISH_MEAN) {
            auto mean = [&](int sum) { return finish_mean(uint32_t(sum), reciprocal); };
            return pack_clipped_bytes(mean(sums.x), mean(sums.y), mean(sums.z), mean(sums.w));
        }
        uint32_t samples = word_at(original);
        auto sharp = [&](int index, int sum) {
            return finish_sharpen(byte_of(samples, index), sum >> shift, amount, threshold);
        };
        return pack_clipped_bytes(sharp(0, sums.x), sharp(1, sums.y), sharp(2, sums.z),
                                  sharp(3, sums.w));
    }
};

template <int Steps>
__global__ void __launch_bounds__(TILE_THREADS, 6 - Steps) separable_fused(Batch batch) {
    constexpr int TILE_HEIGHT = tile_height(Steps);
    constexpr int WARM_UP_ROWS = WINDOW_STEP * Steps - STRIP;
    __shared__ uint4 shared[tile_layout(Steps).offset(TILE_HEIGHT + WARM_UP_ROWS) / sizeof(uint4)];

    const Unit unit = find_unit(batch);
    const Image source = unit.step.source;
    const Separable &separable = unit.step.separable;
    const Weights across = separable.horizontal, down = separable.vertical;
    const int lead_x = Band(across).lead, lead_y = Band(down).lead;
    const TilePosition position = locate_tile(unit.index, source, TILE_WIDTH, TILE_HEIGHT);
    const Tile tile = {reinterpret_cast<uint8_t *>(shared), tile_layout(Steps),
                       (position.x - lead_x) & ~15};
    load_tile(
        tile, source, position.plane, separable.border,
        area_under(position, TILE_WIDTH, TILE_HEIGHT, source,
                   {across.anchor_x, lead_y, across.width, down.width + lead_y - down.anchor_x}));

    const int x = position.x + 2 * STRIP * warp_index();
    if (x >= source.width)
        return;
    const uint8_t *packed = static_cast<const uint8_t *>(unit.step.table);
    const BandMatrices<Steps> band_across(packed);
    const BandMatrices<Steps> band_down(packed + DIGITS * (WINDOW_STEP * Steps + STRIP));
    const Finisher finisher = {separable.finish, down.shift, separable.amount, separable.threshold,
                               separable.reciprocal};
    const Image target = unit.step.target;
    const int rows = min(TILE_HEIGHT, source.height - position.y);
    const int lane_x = x + 4 * lane_in_group();
    const uint8_t *samples = tile.at(strip_position(0), lane_x - lead_x);

    Strip<Steps> strips[2];
    for (int top = -WARM_UP_ROWS; top < rows; top += STRIP, samples += tile.layout.offset(STRIP)) {
        strips[0].filter_across(samples, band_across, int(across.bias), across.shift);
        strips[1].filter_across(samples + STRIP, band_across, int(across.bias), across.shift);
        if (top < 0)
            continue;
        int4 left[2], right[2];
        strips[0].filter_down(left, band_down, int(down.bias));
        strips[1].filter_down(right, band_down, int(down.bias));
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const int row = top + strip_position(half);
            const uint8_t *original = tile.at(row + lead_y, lane_x);
            store_sector(image_row(&target, position.plane, position.y + row) + x,
                         finisher.pack(left[half], original),
                         finisher.pack(right[half], original + STRIP), row < rows);
        }
    }
}

// The window steps of the fused kernel, or 0 if the step is beyond it.
int fused_steps(const Step &step) {
    const Separable &separable = step.separable;
    auto is_narrow = [](const Weights &weights) {
        return weights.digits <= DIGITS && !weights.wide;
    };
    int steps = Band(separable.horizontal, Band(separable.vertical).steps).steps;
    bool fits = step.source.sample_bytes == 1 && separable.middle_bytes == DIGITS &&
                is_narrow(separable.horizontal) && is_narrow(separable.vertical);
    return fits && steps <= MAX_STEPS ? steps : 0;
}

void describe(const Step *step, StepWork *work) {
    const int steps = fused_steps(*step);
    if (steps == 0)
        return describe_separable_lines(step, work);
    const int height = tile_height(steps);
    const int products = TILE_WIDTH / STRIP * (height / STRIP) * steps * 14;
    add_pass(work, WIDE_KERNEL + steps, count_tiles(step->source, TILE_WIDTH, height),
             products / MATRIX_PRODUCTS_PER_CYCLE + 2 * TILE_WIDTH * height / BYTES_PER_CYCLE);
}

size_t pack_table(const Step *step, uint8_t *packed) {
    const int steps = fused_steps(*step);
    auto pack = [&](const Weights &weights, uint8_t *place) {
        return pack_band(*step, weights, Band(weights, steps), steps ? DIGITS : weights.digits,
                         place);
    };
    size_t bytes = pack(step->separable.horizontal, packed);
    return bytes + pack(step->separable.vertical, packed ? packed + bytes : nullptr);
}

const Kernel FUSED[MAX_STEPS] = {
    {"separable 32", reinterpret_cast<const void *>(separable_fused<1>), TILE_THREADS, nullptr},
    {"separable 64", reinterpret_cast<const void *>(separable_fused<2>), TILE_THREADS, nullptr},
    {"separable 96", reinterpret_cast<const void *>(separable_fused<3>), TILE_THREADS, nullptr},
};

} // namespace

const CudaPrimitive CUDA_SEPARABLE = {
    describe, pack_table, {&KERNEL_SEPARABLE_LINES, &FUSED[0], &FUSED[1], &FUSED[2]}};
