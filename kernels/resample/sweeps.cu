// Any resizing, as two passes of one operation: resample every line, and write the result
// transposed. So both passes read along rows.
//
// Ratios beyond about 100 take plain 64-bit sums.
#include "kernels/resample/methods.cuh"
#include "kernels/resample/strip.cuh"
#include "kernels/samples.cuh"

namespace {

enum { MATRIX_KERNEL, DEEP_KERNEL, PLAIN_KERNEL };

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
                                step.target.channels, step.target.type);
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

// A warp makes a strip in 64 lines.
constexpr int STRIP_LINES = 64, GROUPS = STRIP_LINES / GROUP_LINES;
constexpr int WARPS = 4, MATRIX_THREADS = WARPS * WARP, MATRIX_OUTPUTS = WARPS * STRIP;
static_assert(IMAGE_ROW_ALIGNMENT % STRIP_LINES == 0, "excess lines fall in the row's padding");

// The lane's inputs in each group of lines.
template <typename Inputs, int Groups>
__device__ void load_lines(const Sweep &sweep, const Corner &corner, int input,
                           Inputs (&samples)[Groups]) {
    const uint8_t *column = computed_once(image_row(&sweep.source, corner.plane, corner.line) +
                                          input * (sizeof(Inputs) / LANE_INPUTS));
    const int last_line = sweep.lines() - 1 - corner.line;
#pragma unroll
    for (int group = 0; group < Groups; group++)
        samples[group] = __ldg(
            reinterpret_cast<const Inputs *>(column + min(line_of_lane<Groups>(group), last_line) *
                                                          uint32_t(sweep.source.row_bytes)));
}

// The lane's lines of its output, in the half of a strip that starts at `first`.
__device__ void store_lines(const Sweep &sweep, const Corner &corner, int first, uint4 lines) {
    const int row = first + lane_group();
    uint8_t *results = image_row(&sweep.target, corner.plane, row) +
                       corner.line * bytes_of_type(sweep.target.type);
    if (row < sweep.outputs())
        reinterpret_cast<uint4 *>(results)[lane_in_group()] = lines;
}

// A window of any length passes by once, so each step adds all three digits.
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

__global__ void __launch_bounds__(MATRIX_THREADS, 6) resample_matrix(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Sweep sweep = sweep_of(unit.step, unit.pass);
    const Corner corner = locate_unit(unit.index, sweep, MATRIX_OUTPUTS, STRIP_LINES);
    const int strip = corner.output + STRIP * warp_index(), last = sweep.outputs() - 1;
    if (strip > last)
        return;
    const Strip taps(sweep.axis, unit.step.table, sweep.origin, strip, last);

    int sums[GROUPS][4];
#pragma unroll
    for (auto &group : sums)
        group[0] = group[1] = group[2] = group[3] = 1 << (WEIGHT_BITS - 1);
#pragma unroll 1
    for (int window = taps.start; window < taps.end; window += WINDOW_STEP) {
        uint2 samples[GROUPS];
        load_lines(sweep, corner, taps.input_of_lane(window), samples);
        LeftMatrix digits[DIGITS];
        taps.split(window, digits);
#pragma unroll
        for (int group = 0; group < GROUPS; group++)
            accumulate(sums[group], digits, samples[group]);
    }
#pragma unroll
    for (int half = 0; half < 2; half++)
        store_lines(sweep, corner, strip + half * STRIP / 2,
                    {pack_lines(sums, 0, half), pack_lines(sums, 2, half),
                     pack_lines(sums, 4, half), pack_lines(sums, 6, half)});
}

// Likewise for 16 bits, in half as many lines. The products of each weight's digits with each
// sample's go to five sums, by their place.
constexpr int DEEP_LINES = STRIP_LINES / 2, DEEP_GROUPS = DEEP_LINES / GROUP_LINES, DEEP_DIGITS = 4;

__device__ uint32_t finish_deep(const int (&sums)[DEEP_DIGITS + 1][4], int index) {
    int64_t total = 1 << (RESAMPLE_BITS_FOR_WORDS - 1);
#pragma unroll
    for (int place = 0; place <= DEEP_DIGITS; place++)
        total += sums[place][index] * (int64_t(1) << 8 * (DEEP_DIGITS - place));
    return clamp32(int(total >> RESAMPLE_BITS_FOR_WORDS), 0, UINT16_MAX);
}

__global__ void __launch_bounds__(MATRIX_THREADS, 3) resample_deep(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Sweep sweep = sweep_of(unit.step, unit.pass);
    const Corner corner = locate_unit(unit.index, sweep, MATRIX_OUTPUTS, DEEP_LINES);
    const int strip = corner.output + STRIP * warp_index(), last = sweep.outputs() - 1;
    if (strip > last)
        return;
    const Strip taps(sweep.axis, unit.step.table, sweep.origin, strip, last);

    int sums[DEEP_GROUPS][DEEP_DIGITS + 1][4] = {};
#pragma unroll 1
    for (int window = taps.start; window < taps.end; window += WINDOW_STEP) {
        uint4 samples[DEEP_GROUPS];
        load_lines(sweep, corner, taps.input_of_lane(window), samples);
        LeftMatrix digits[DEEP_DIGITS];
        taps.split(window, digits);
#pragma unroll
        for (int index = 0; index < 2 * DEEP_GROUPS; index++) {
            const uint4 words = samples[index / 2];
            const uint32_t pick = index % 2 ? 0x6420 : 0x7531;
            const RightMatrix bytes = {
                {__byte_perm(words.x, words.y, pick), __byte_perm(words.z, words.w, pick)}};
#pragma unroll
            for (int digit = 0; digit < DEEP_DIGITS; digit++)
                multiply_add<Samples::Right>(sums[index / 2][digit + index % 2], digits[digit],
                                             bytes);
        }
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const auto pair = [&](int group) {
            return finish_deep(sums[group], 2 * half) | finish_deep(sums[group], 2 * half + 1)
                                                            << 16;
        };
        store_lines(sweep, corner, strip + half * STRIP / 2, {pair(0), pair(1), pair(2), pair(3)});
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

// Leaves the totals with each team's first thread. Each round writes other slots than the last
// read, so one barrier is enough.
__device__ void add_up_team(int64_t (&sums)[PLAIN_LINES], int team) {
    __shared__ int64_t shared[PLAIN_LINES][PLAIN_THREADS];
    const int member = threadIdx.x & (team - 1);
    for (int half = team / 2; half > 0; half /= 2) {
        if (member >= half && member < 2 * half) {
            for (int line = 0; line < PLAIN_LINES; line++)
                shared[line][threadIdx.x] = sums[line];
        }
        __syncthreads();
        if (member < half) {
            for (int line = 0; line < PLAIN_LINES; line++)
                sums[line] += shared[line][threadIdx.x + half];
        }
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

__global__ void __launch_bounds__(PLAIN_THREADS) resample_plain(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Sweep sweep = sweep_of(unit.step, unit.pass);
    const int team = team_size(sweep.axis), sample_bytes = bytes_of_type(sweep.source.type);
    const Corner corner = locate_unit(unit.index, sweep, PLAIN_THREADS / team, PLAIN_LINES);
    const int output = corner.output + threadIdx.x / team;
    const Taps taps(sweep.axis, unit.step.table, sweep.origin, min(output, sweep.outputs() - 1));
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

void add_sweep(const Sweep &sweep, int first_kernel, StepWork *work) {
    const ResampleAxis &axis = sweep.axis;
    const float spacing = float(axis.source_count - axis.taps) / fmaxf(sweep.outputs() - 1, 1);
    const float window = spacing * (fminf(STRIP, sweep.outputs()) - 1) + axis.taps;
    // Unlike a tile's, each strip takes only the steps that it needs, so the mean sets the cost.
    const float mean_steps = (window + LANE_INPUTS / 2) / WINDOW_STEP + 0.5f;
    constexpr float STEPS_OF_A_LONG_UNIT = 64;
    if (mean_steps <= STEPS_OF_A_LONG_UNIT) {
        constexpr float CYCLES_TO_START = 400, CYCLES_PER_STEP = 600;
        const bool is_deep = sweep.source.type == SAMPLE_U16;
        return add_pass(work, first_kernel + (is_deep ? DEEP_KERNEL : MATRIX_KERNEL),
                        count_units(sweep, MATRIX_OUTPUTS, is_deep ? DEEP_LINES : STRIP_LINES),
                        CYCLES_TO_START + CYCLES_PER_STEP * mean_steps);
    }
    constexpr float CYCLES_TO_START = 700, CYCLES_PER_TAP = 100;
    const int team = team_size(axis);
    add_pass(work, first_kernel + PLAIN_KERNEL,
             count_units(sweep, PLAIN_THREADS / team, PLAIN_LINES),
             CYCLES_TO_START + CYCLES_PER_TAP * divide_up(axis.taps, team));
}

} // namespace

const CudaKernel RESAMPLE_SWEEP_KERNELS[] = {
    {"resample", reinterpret_cast<const void *>(resample_matrix), MATRIX_THREADS, nullptr},
    {"resample deep", reinterpret_cast<const void *>(resample_deep), MATRIX_THREADS, nullptr},
    {"resample plain", reinterpret_cast<const void *>(resample_plain), PLAIN_THREADS, nullptr}};

void add_sweep_passes(const Step &step, int first_kernel, StepWork *work) {
    const Image middle = middle_image(step);
    work->scratch_bytes = image_bytes(&middle);
    add_sweep(sweep_of(step, 0), first_kernel, work);
    add_sweep(sweep_of(step, 1), first_kernel, work);
}
