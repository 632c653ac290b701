// Resizing, as two passes of one operation: resample every line, and write the result transposed.
// So both passes read along rows, and the image between them usually stays in L2.
//
// For 8-bit samples a pass is a banded matrix product on tensor cores, with the weights split into
// three base-256 digits. Deeper samples, and ratios beyond about 100, take plain 64-bit sums.
#include "kernels/matrix.cuh"
#include "kernels/primitives.h"
#include "kernels/samples.cuh"
#include "kernels/transpose.cuh"

namespace {

enum { MATRIX_KERNEL, PLAIN_KERNEL };

// Column x of `target` comes from row x of `source`.
struct Sweep {
    Image source, target;
    ResampleAxis axis;
    int origin; // the position, as the table counts, of the source's first column

    __host__ __device__ int lines() const {
        return target.width;
    }

    __host__ __device__ int outputs() const {
        return target.height;
    }
};

__host__ __device__ Image middle_image(const Step &step) {
    Image middle = image_planar(step.resample.vertical.source_count, step.target.width,
                                step.target.channels, step.target.sample_bytes);
    middle.data = step.scratch;
    return middle;
}

__host__ __device__ Sweep sweep_of(const Step &step, int pass) {
    const ResampleAxis &vertical = step.resample.vertical;
    if (pass == 1)
        return {middle_image(step), step.target, vertical, vertical.source_first};
    Image rows = step.source;
    rows.data += vertical.source_first * rows.row_bytes;
    return {rows, middle_image(step), step.resample.horizontal, 0};
}

// Of a unit. Units run along the lines first, since neighbours there share inputs.
struct Corner {
    int output, line, plane;
};

size_t count_units(const Sweep &sweep, int outputs, int lines) {
    return size_t(divide_up(sweep.outputs(), outputs)) * divide_up(sweep.lines(), lines) *
           sweep.target.channels;
}

__device__ Corner locate_unit(uint32_t unit, const Sweep &sweep, int outputs, int lines) {
    Image turned = sweep.target;
    turned.width = sweep.outputs();
    turned.height = sweep.lines();
    const TilePosition tile = locate_tile(unit, turned, outputs, lines);
    return {tile.x, tile.y, tile.plane};
}

// A warp makes a strip of 16 outputs in 64 lines, from a window of inputs that it takes 32 at a
// step. The order within a product is free, so a lane stands for 8 neighbouring inputs.
constexpr int STRIP = 16, STRIP_LINES = 64, GROUPS = STRIP_LINES / 8;
constexpr int WINDOW_STEP = 32, LANE_INPUTS = 8, MAX_STEPS = 64;
constexpr int WARPS = 4, MATRIX_THREADS = WARPS * WARP, MATRIX_OUTPUTS = WARPS * STRIP;
constexpr int DIGITS = 3, WEIGHT_BITS = 22;

// Stops the compiler from deriving an address afresh for each load that is based on it.
template <typename Type>
__device__ const Type *computed_once(const Type *address) {
    asm("" : "+l"(address));
    return address;
}

// The weights of one output.
struct Taps {
    const int32_t *weights;
    int first, count;

    __device__ Taps(const Sweep &sweep, const void *table, int output)
        : weights(resample_weights(&sweep.axis, table, output)),
          first(__ldg(resample_firsts(&sweep.axis, table) + output) - sweep.origin),
          count(sweep.axis.taps) {}

    // Fills one half of each matrix with the lane's inputs from `position` on. Digits are signed,
    // and the highest is first.
    __device__ void split(int position, LeftMatrix (&digits)[DIGITS], int half) const {
        const int32_t *from = computed_once(weights + (position - first));
        const uint32_t inside = (1u << clamp32(first + count - position, 0, LANE_INPUTS)) -
                                (1u << clamp32(first - position, 0, LANE_INPUTS));
        auto biased = [&](int index) {
            return uint32_t(inside >> index & 1 ? __ldg(from + index) : 0) + 0x8080;
        };
#pragma unroll
        for (int index = 0; index < LANE_INPUTS; index += 4) {
            const uint4 bytes = transpose_bytes(
                {biased(index), biased(index + 1), biased(index + 2), biased(index + 3)});
            digits[0].words[index / 2 + half] = bytes.z;
            digits[1].words[index / 2 + half] = bytes.y ^ 0x80808080;
            digits[2].words[index / 2 + half] = bytes.x ^ 0x80808080;
        }
    }
};

__device__ void accumulate(int (&sums)[4], const LeftMatrix (&digits)[DIGITS], uint2 samples) {
    const RightMatrix right = {{samples.x, samples.y}};
    int upper[4] = {};
    multiply_add<Samples::Right>(upper, digits[0], right);
    carry_digit(upper, 0);
    multiply_add<Samples::Right>(upper, digits[1], right);
#pragma unroll
    for (int index = 0; index < 4; index++)
        sums[index] = int(uint32_t(upper[index]) * 256u + uint32_t(sums[index]));
    multiply_add<Samples::Right>(sums, digits[2], right);
}

// The line that a lane loads for each product, such that the sums which it gets are 16 neighbours.
__device__ int line_in_strip(int group) {
    return 2 * GROUPS * (lane_group() / 2) + 2 * group + lane_group() % 2;
}

__device__ uint4 pack_lines(const int (&sums)[GROUPS][4], int half) {
    auto word = [&](int group) {
        const int *front = sums[group] + 2 * half, *back = sums[group + 1] + 2 * half;
        return pack_clipped_bytes(front[0] >> WEIGHT_BITS, front[1] >> WEIGHT_BITS,
                                  back[0] >> WEIGHT_BITS, back[1] >> WEIGHT_BITS);
    };
    return {word(0), word(2), word(4), word(6)};
}

__global__ void __launch_bounds__(MATRIX_THREADS, 6) resample_matrix(Batch batch) {
    const Unit unit = find_unit(batch);
    const Sweep sweep = sweep_of(unit.step, unit.pass);
    const Corner corner = locate_unit(unit.index, sweep, MATRIX_OUTPUTS, STRIP_LINES);
    const int strip = corner.output + STRIP * warp_index(), last = sweep.outputs() - 1;
    if (strip > last)
        return;
    const int output = strip + lane_group();
    const Taps halves[2] = {{sweep, unit.step.table, min(output, last)},
                            {sweep, unit.step.table, min(output + STRIP / 2, last)}};
    const int start = __shfl_sync(WHOLE_WARP, halves[0].first, 0) & -LANE_INPUTS;
    const int end = __shfl_sync(WHOLE_WARP, halves[1].first, WARP - 1) + sweep.axis.taps;

    const uint8_t *lines = image_row(&sweep.source, corner.plane, corner.line);
    const int last_line = sweep.lines() - 1 - corner.line;
    int sums[GROUPS][4];
#pragma unroll
    for (auto &group : sums)
        group[0] = group[1] = group[2] = group[3] = 1 << (WEIGHT_BITS - 1);
#pragma unroll 1
    for (int window = start; window < end; window += WINDOW_STEP) {
        const int position = window + LANE_INPUTS * lane_in_group();
        const uint8_t *column = computed_once(lines + min(position, (end - 1) & -LANE_INPUTS));
        uint2 samples[GROUPS];
#pragma unroll
        for (int group = 0; group < GROUPS; group++)
            samples[group] = __ldg(reinterpret_cast<const uint2 *>(
                column + min(line_in_strip(group), last_line) * uint32_t(sweep.source.row_bytes)));
        LeftMatrix digits[DIGITS];
        halves[0].split(position, digits, 0);
        halves[1].split(position, digits, 1);
#pragma unroll
        for (int group = 0; group < GROUPS; group++)
            accumulate(sums[group], digits, samples[group]);
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int row = output + half * STRIP / 2;
        uint8_t *results = image_row(&sweep.target, corner.plane, row) + corner.line;
        if (row <= last)
            reinterpret_cast<uint4 *>(results)[lane_in_group()] = pack_lines(sums, half);
    }
}

// A team of threads shares the taps of one output, in four lines.
constexpr int PLAIN_THREADS = 256, PLAIN_LINES = 4;

__host__ __device__ int team_size(const ResampleAxis &axis) {
    constexpr int TAPS_EACH = 32;
    int team = 1;
    while (team < PLAIN_THREADS && team * TAPS_EACH < axis.taps)
        team *= 2;
    return team;
}

// Leaves the totals with each team's first thread.
__device__ void add_up_team(int64_t (&sums)[PLAIN_LINES], int team) {
    __shared__ int64_t shared[PLAIN_LINES][PLAIN_THREADS];
    const int member = threadIdx.x & (team - 1);
    for (int half = team / 2; half > 0; half /= 2) {
        for (int line = 0; line < PLAIN_LINES && member >= half && member < 2 * half; line++)
            shared[line][threadIdx.x] = sums[line];
        __syncthreads();
        for (int line = 0; line < PLAIN_LINES && member < half; line++)
            sums[line] += shared[line][threadIdx.x + half];
    }
}

template <typename Sample>
__device__ void sum_taps(int64_t (&sums)[PLAIN_LINES], const Sweep &sweep, const Corner &corner,
                         const Taps &taps, int team) {
    const Sample *lines[PLAIN_LINES];
    for (int line = 0; line < PLAIN_LINES; line++)
        lines[line] =
            reinterpret_cast<const Sample *>(image_row(
                &sweep.source, corner.plane, min(corner.line + line, sweep.lines() - 1))) +
            taps.first;
#pragma unroll 4
    for (int tap = threadIdx.x & (team - 1); tap < taps.count; tap += team) {
        const int32_t weight = __ldg(taps.weights + tap);
        for (int line = 0; line < PLAIN_LINES; line++)
            sums[line] += int64_t(weight) * int32_t(__ldg(lines[line] + tap));
    }
}

__global__ void __launch_bounds__(PLAIN_THREADS) resample_plain(Batch batch) {
    const Unit unit = find_unit(batch);
    const Sweep sweep = sweep_of(unit.step, unit.pass);
    const int team = team_size(sweep.axis), sample_bytes = sweep.source.sample_bytes;
    const Corner corner = locate_unit(unit.index, sweep, PLAIN_THREADS / team, PLAIN_LINES);
    const int output = corner.output + threadIdx.x / team;
    const Taps taps(sweep, unit.step.table, min(output, sweep.outputs() - 1));
    int64_t sums[PLAIN_LINES] = {};
    if (output < sweep.outputs() && sample_bytes == 1)
        sum_taps<uint8_t>(sums, sweep, corner, taps, team);
    else if (output < sweep.outputs())
        sum_taps<uint16_t>(sums, sweep, corner, taps, team);
    add_up_team(sums, team);
    auto finish = [&](int line) {
        const int bits = resample_weight_bits(sample_bytes);
        const int value = int((sums[line] + (1 << (bits - 1))) >> bits);
        return uint32_t(clamp32(value, 0, image_max_sample(&sweep.target)));
    };
    if (output < sweep.outputs() && (threadIdx.x & (team - 1)) == 0)
        store_four(image_row(&sweep.target, corner.plane, output), corner.line, sample_bytes,
                   {finish(0), finish(1), finish(2), finish(3)});
}

void describe_sweep(const Sweep &sweep, StepWork *work) {
    const ResampleAxis &axis = sweep.axis;
    const float spacing = float(axis.source_count - axis.taps) / fmaxf(sweep.outputs() - 1, 1);
    const float window = spacing * (fminf(STRIP, sweep.outputs()) - 1) + axis.taps;
    const float steps = (window + LANE_INPUTS / 2) / WINDOW_STEP + 0.5f;
    if (sweep.source.sample_bytes == 1 && steps <= MAX_STEPS) {
        constexpr float CYCLES_TO_START = 400, CYCLES_PER_STEP = 600;
        return add_pass(work, MATRIX_KERNEL, count_units(sweep, MATRIX_OUTPUTS, STRIP_LINES),
                        CYCLES_TO_START + CYCLES_PER_STEP * steps);
    }
    constexpr float CYCLES_TO_START = 700, CYCLES_PER_TAP = 100;
    const int team = team_size(axis);
    add_pass(work, PLAIN_KERNEL, count_units(sweep, PLAIN_THREADS / team, PLAIN_LINES),
             CYCLES_TO_START + CYCLES_PER_TAP * divide_up(axis.taps, team));
}

void describe(const Step *step, StepWork *work) {
    const Image middle = middle_image(*step);
    work->scratch_bytes = image_bytes(&middle);
    describe_sweep(sweep_of(*step, 0), work);
    describe_sweep(sweep_of(*step, 1), work);
}

const Kernel MATRIX = {"resample", reinterpret_cast<const void *>(resample_matrix), MATRIX_THREADS,
                       nullptr};
const Kernel PLAIN = {"resample plain", reinterpret_cast<const void *>(resample_plain),
                      PLAIN_THREADS, nullptr};

} // namespace

const CudaPrimitive CUDA_RESAMPLE = {describe, nullptr, {&MATRIX, &PLAIN}};
