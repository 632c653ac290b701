// Convolution at any depth, size and precision.
//
// Samples and weights are both split into bytes. A block sweeps a 64x64 tile for each pair of
// digits and adds the 32-bit sums into 64-bit totals. Large kernels go through shared memory in
// pieces. A separable filter is two passes of one row, each of which writes its result transposed.
#include "kernels/convolve_wide.cuh"
#include "kernels/sweep.cuh"

namespace {

constexpr int TILE_WIDTH = 64;
constexpr int PIECE_STEPS = 5, PIECE_ROWS = 32;
constexpr int TILE_STRIDE = TILE_WIDTH - STRIP + WINDOW_STEP * PIECE_STEPS;
constexpr int TILE_BYTES = TileLayout{TILE_STRIDE, SWEEP_SKEW}.offset(SWEEP_ROWS + PIECE_ROWS);

struct Convolution {
    Image source;
    int sample_digits;
    Border border;
    uint32_t constant;
    Weights weights;
    const uint8_t *packed;
    int digit_bits; // between the weights' digits
};

using Totals = Squares<int64_t>;

// `piece` is in window steps across and kernel rows down.
__device__ void add_piece(Totals &totals, const Convolution &convolution, const Tile &tile,
                          Area piece, int sample_digit) {
    const Weights &weights = convolution.weights;
    const int row_bytes = Band(weights).row_bytes();
    for (int digit = 0; digit < weights.digits; digit++) {
        const uint8_t *packed = convolution.packed +
                                (digit * weights.height + piece.y) * row_bytes +
                                WINDOW_STEP * piece.x;
        Squares<int> squares[1] = {};
        for (int step = 0; step < piece.width; step++)
            sweep(squares, {tile, 0, tile.x + STRIP * warp_index() + WINDOW_STEP * step},
                  {packed + WINDOW_STEP * step, row_bytes, 0, piece.height});
        const uint64_t place = uint64_t(1) << (8 * sample_digit + convolution.digit_bits *
                                                                      (weights.digits - 1 - digit));
#pragma unroll
        for (int index = 0; index < 32; index++) {
            int64_t &total = totals.at(index / 16, index / 4 % 4, index % 4);
            total = total + squares[0].at(index / 16, index / 4 % 4, index % 4) * place;
        }
    }
}

__device__ void filter_tile(Totals &totals, const Convolution &convolution, TilePosition position) {
    __shared__ uint4 shared[TILE_BYTES / sizeof(uint4)];
    const Weights &weights = convolution.weights;
    const Band band(weights);
    const Area whole =
        area_under(position, TILE_WIDTH, SWEEP_ROWS, convolution.source,
                   {weights.anchor_x, weights.anchor_y, weights.width, weights.height});
    for (int row = 0; row < weights.height; row += PIECE_ROWS) {
        for (int step = 0; step < band.steps; step += PIECE_STEPS) {
            const Area piece = {step, row, min(PIECE_STEPS, band.steps - step),
                                min(PIECE_ROWS, weights.height - row)};
            const Tile tile = {reinterpret_cast<uint8_t *>(shared),
                               {TILE_STRIDE, SWEEP_SKEW},
                               position.x - band.lead + WINDOW_STEP * step};
            const Area area = {tile.x, whole.y + row,
                               min(TILE_STRIDE, whole.x + whole.width - tile.x),
                               whole.height - weights.height + piece.height};
            for (int digit = 0; digit < convolution.sample_digits; digit++) {
                load_digit_tile(tile, convolution.source, position.plane, convolution.border,
                                convolution.constant, digit, area);
                add_piece(totals, convolution, tile, piece, digit);
                __syncthreads();
            }
        }
    }
}

__device__ __noinline__ uint32_t finish_2d(int64_t total, Finish finish, int shift, int top) {
    if (finish == FINISH_MAGNITUDE) {
        int32_t down = int32_t(total);
        total = finish_magnitude(int32_t((total - down) >> 32), down);
    }
    return clamp64(finish == FINISH_ABSOLUTE ? llabs(total) : total >> shift, 0, top);
}

__global__ void __launch_bounds__(TILE_THREADS, 3) convolve_wide(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Step &step = unit.step;
    const Finish finish = step.convolve.finish;
    Convolution convolution = {step.source,
                               bytes_of_type(step.source.type),
                               step.convolve.border,
                               0,
                               step.convolve.weights,
                               static_cast<const uint8_t *>(step.table),
                               8};
    if (finish == FINISH_MAGNITUDE) {
        convolution.weights.digits = 2;
        convolution.digit_bits = 32;
    }
    const TilePosition position =
        locate_tile(unit.index, convolution.source, TILE_WIDTH, SWEEP_ROWS);
    Totals totals = {};
    filter_tile(totals, convolution, position);

    const Image target = step.target;
    const int x = position.x + STRIP * warp_index() + Totals::left();
#pragma unroll
    for (int index = 0; index < 8; index++) {
        const int square = index / 4, row = index % 4;
        const int y = position.y + Totals::top(square) + row;
        auto sample = [&](int column) {
            return finish_2d(totals.at(square, row, column) + convolution.weights.bias, finish,
                             convolution.weights.shift, image_max_sample(&target));
        };
        if (x < target.width && y < target.height)
            store_four(image_row(&target, position.plane, y), x, bytes_of_type(target.type),
                       {sample(0), sample(1), sample(2), sample(3)});
    }
}

// The transposed result of the first pass.
__host__ __device__ Image middle_image(const Step &step) {
    Image middle = image_planar(step.source.height, step.source.width, step.source.channels,
                                step.separable.middle_bytes == 2 ? SAMPLE_U16 : SAMPLE_U32);
    middle.data = step.scratch;
    return middle;
}

__device__ Convolution line_convolution(const Step &step, int pass) {
    const Separable &separable = step.separable;
    const uint8_t *packed = static_cast<const uint8_t *>(step.table);
    if (pass == 0)
        return {step.source,
                bytes_of_type(step.source.type),
                separable.border,
                0,
                separable.horizontal,
                packed,
                8};
    packed += Band(separable.horizontal).row_bytes() * separable.horizontal.digits;
    return {middle_image(step),
            separable.middle_bytes,
            separable.border,
            uint32_t(separable_middle_fill(&separable)),
            separable.vertical,
            packed,
            8};
}

__device__ __noinline__ uint4 finish_line(const Step &step, int plane, int x, int y,
                                          longlong2 first, longlong2 second) {
    const Separable &separable = step.separable;
    uint4 original = {};
    if (separable.finish == FINISH_SHARPEN)
        original = load_four(image_row(&step.source, plane, y), x, bytes_of_type(step.source.type));
    auto finish = [&](int64_t sum, uint32_t sample) -> uint32_t {
        int64_t value = sum >> separable.vertical.shift;
        if (separable.finish == FINISH_MEAN)
            value = finish_mean(sum, separable.reciprocal);
        else if (separable.finish == FINISH_SHARPEN)
            value = finish_sharpen(sample, int32_t(value), separable.amount, separable.threshold);
        return clamp64(value, 0, image_max_sample(&step.target));
    };
    return {finish(first.x, original.x), finish(first.y, original.y), finish(second.x, original.z),
            finish(second.y, original.w)};
}

__global__ void __launch_bounds__(TILE_THREADS, 3) separable_lines(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Convolution convolution = line_convolution(unit.step, unit.pass);
    const TilePosition position =
        locate_tile(unit.index, convolution.source, TILE_WIDTH, SWEEP_ROWS);
    Totals totals = {};
    filter_tile(totals, convolution, position);

    const Image target = unit.pass == 0 ? middle_image(unit.step) : unit.step.target;
    const bool only_shifts = unit.pass == 0 || unit.step.separable.finish == FINISH_LINEAR;
    const int top = unit.pass == 0 ? INT32_MAX : image_max_sample(&target);
#pragma unroll
    for (int index = 0; index < 8; index++) {
        const int square = index / 4, column = index % 4;
        const int x = position.y + Totals::top(square);
        const int y = position.x + STRIP * warp_index() + Totals::left() + column;
        if (x >= target.width || y >= target.height)
            continue;
        auto sum = [&](int row) {
            return totals.at(square, row, column) + convolution.weights.bias;
        };
        auto shifted = [&](int row) {
            return uint32_t(clamp64(sum(row) >> convolution.weights.shift, 0, top));
        };
        store_four(image_row(&target, position.plane, y), x, bytes_of_type(target.type),
                   only_shifts ? uint4{shifted(0), shifted(1), shifted(2), shifted(3)}
                               : finish_line(unit.step, position.plane, x, y, {sum(0), sum(1)},
                                             {sum(2), sum(3)}));
    }
}

void add_wide_pass(StepWork *work, const Image &source, int sample_digits, const Weights &weights) {
    constexpr float CYCLES_PER_PIECE = 600, CYCLES_PER_PIECE_STEP = 100, CYCLES_PER_DIGIT = 150;
    const Band band(weights);
    int bands = divide_up(weights.height, PIECE_ROWS);
    int pieces = bands * divide_up(band.steps, PIECE_STEPS);
    int products = TILE_WIDTH / STRIP * SWEEP_PRODUCTS * weights.height * band.steps;
    float loading = pieces * CYCLES_PER_PIECE + bands * band.steps * CYCLES_PER_PIECE_STEP;
    float sweeping = products / MATRIX_PRODUCTS_PER_CYCLE + pieces * CYCLES_PER_DIGIT;
    add_pass(work, WIDE_KERNEL, count_tiles(source, TILE_WIDTH, SWEEP_ROWS),
             sample_digits * (loading + weights.digits * sweeping));
}

} // namespace

void describe_convolve_wide(const Step *step, StepWork *work) {
    add_wide_pass(work, step->source, bytes_of_type(step->source.type), step->convolve.weights);
}

void describe_separable_lines(const Step *step, StepWork *work) {
    const Image middle = middle_image(*step);
    work->scratch_bytes = image_bytes(&middle);
    add_wide_pass(work, step->source, bytes_of_type(step->source.type), step->separable.horizontal);
    add_wide_pass(work, middle, step->separable.middle_bytes, step->separable.vertical);
}

const CudaKernel KERNEL_CONVOLVE_WIDE = {
    "convolve wide", reinterpret_cast<const void *>(convolve_wide), TILE_THREADS, nullptr};
const CudaKernel KERNEL_SEPARABLE_LINES = {
    "separable lines", reinterpret_cast<const void *>(separable_lines), TILE_THREADS, nullptr};
