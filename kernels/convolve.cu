// 2D convolution of 8-bit planes whose sums fit 32 bits.
//
// A block loads a 128x64 tile and its halo into shared memory once. Each warp sweeps two strips of
// it on the tensor cores, one digit of the weights at a time, and stores whole sectors.
#include "kernels/convolve_wide.cuh"
#include "kernels/sweep.cuh"

namespace {

constexpr int NARROW_KERNEL = 1;
constexpr int TILE_WIDTH = 128;
constexpr int MAX_STEPS = 3, MAX_ROWS = 81; // what load_tile and 48 KiB allow

__host__ __device__ int left_halo(const Band &band) {
    return (band.lead + 15) & ~15;
}

__host__ __device__ TileLayout tile_layout(const Band &band) {
    return {TILE_WIDTH + WINDOW_STEP * band.steps, SWEEP_SKEW};
}

// Returns the strip as clipped bytes: a word for each row of each square.
__device__ void filter_strip(uint32_t (&words)[2][4], const Tile &tile, const Weights &weights,
                             const uint8_t *packed, int x) {
    const Band band(weights);
    Squares<int> squares = {};
    for (int digit = 0; digit < weights.digits; digit++) {
        int bias = digit == weights.digits - 1 ? int(weights.bias) : 0;
#pragma unroll
        for (auto &row : squares.sums) {
            carry_digit(row[0], bias);
            carry_digit(row[1], bias);
        }
        for (int step = 0; step < band.steps; step++)
            sweep(squares, tile, x - band.lead + WINDOW_STEP * step, packed + WINDOW_STEP * step,
                  band.row_bytes(), weights.height);
        packed += band.row_bytes() * weights.height;
    }
#pragma unroll
    for (int square = 0; square < 2; square++) {
#pragma unroll
        for (int row = 0; row < 4; row++) {
            auto sample = [&](int column) {
                return squares.at(square, row, column) >> weights.shift;
            };
            words[square][row] = pack_clipped_bytes(sample(0), sample(1), sample(2), sample(3));
        }
    }
}

__global__ void __launch_bounds__(TILE_THREADS, 5) convolve_narrow(Batch batch) {
    extern __shared__ uint4 shared[];
    const Unit unit = find_unit(batch);
    const Image source = unit.step.source;
    const Weights weights = unit.step.convolve.weights;
    const TilePosition position = locate_tile(unit.index, source, TILE_WIDTH, SWEEP_ROWS);
    const Band band(weights);
    const Tile tile = {reinterpret_cast<uint8_t *>(shared), tile_layout(band),
                       position.x - left_halo(band)};
    load_tile(tile, source, position.plane, unit.step.convolve.border,
              area_under(position, TILE_WIDTH, SWEEP_ROWS, source,
                         {weights.anchor_x, weights.anchor_y, weights.width, weights.height}));

    const int x = position.x + 2 * STRIP * warp_index();
    if (x >= source.width)
        return;
    const uint8_t *packed = static_cast<const uint8_t *>(unit.step.table);
    uint32_t left[2][4], right[2][4];
    filter_strip(left, tile, weights, packed, x);
    filter_strip(right, tile, weights, packed, x + STRIP);

    const Image target = unit.step.target;
#pragma unroll
    for (int square = 0; square < 2; square++) {
        const int top = position.y + Squares<int>::top(square);
        uint8_t *sector = image_row(&target, position.plane, top) + x;
#pragma unroll
        for (int row = 0; row < 4; row++, sector += target.row_bytes)
            store_sector(sector, left[square][row], right[square][row], top + row < target.height);
    }
}

size_t shared_bytes(const Step *step) {
    const Weights &weights = step->convolve.weights;
    return tile_layout(Band(weights)).offset(SWEEP_ROWS + weights.height - 1);
}

void describe(const Step *step, StepWork *work) {
    const Weights &weights = step->convolve.weights;
    const Band band(weights);
    if (step->source.sample_bytes != 1 || weights.wide || step->convolve.finish != FINISH_LINEAR ||
        band.steps > MAX_STEPS || weights.height > MAX_ROWS)
        return describe_convolve_wide(step, work);
    int products =
        TILE_WIDTH / STRIP * SWEEP_PRODUCTS * weights.height * band.steps * weights.digits;
    add_pass(work, NARROW_KERNEL, count_tiles(step->source, TILE_WIDTH, SWEEP_ROWS),
             products / MATRIX_PRODUCTS_PER_CYCLE + 2 * TILE_WIDTH * SWEEP_ROWS / BYTES_PER_CYCLE);
}

// A gradient's two kernels travel as if they were the two digits of one.
size_t pack_gradient(const Step &step, uint8_t *packed) {
    const Weights &weights = step.convolve.weights;
    const Band band(weights);
    size_t bytes = pack_band(step, weights, band, 1, packed);
    if (packed) {
        memset(packed + bytes, 0, bytes);
        const uint8_t *across = packed + STRIP + band.lead - weights.anchor_x;
        uint8_t *down = packed + bytes + (across - packed);
        for (int row = 0; row < weights.height; row++) {
            for (int column = 0; column < weights.width; column++)
                down[row * band.row_bytes() + column] = across[column * band.row_bytes() + row];
        }
    }
    return 2 * bytes;
}

size_t pack_table(const Step *step, uint8_t *packed) {
    const Weights &weights = step->convolve.weights;
    if (step->convolve.finish == FINISH_MAGNITUDE)
        return pack_gradient(*step, packed);
    return pack_band(*step, weights, Band(weights), weights.digits, packed);
}

const Kernel KERNEL_NARROW = {"convolve", reinterpret_cast<const void *>(convolve_narrow),
                              TILE_THREADS, shared_bytes};

} // namespace

const CudaPrimitive CUDA_CONVOLVE = {describe, pack_table, {&KERNEL_CONVOLVE_WIDE, &KERNEL_NARROW}};
