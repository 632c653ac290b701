// Changes each pixel alone. A thread holds a run of pixels in registers and takes them through one
// stage after another, so the cost of reading and choosing a stage is shared by the whole run.
// Tables and curves are small enough to stay in the L1 cache.
#include "kernels/primitives.h"
#include "kernels/samples.cuh"

namespace {

#ifndef T_THREADS
#define T_THREADS 128
#endif
#ifndef T_RUN
#define T_RUN 16
#endif
#ifndef T_BLOCKS
#define T_BLOCKS 4
#endif
constexpr int THREADS = T_THREADS;

// Each takes all that the one before it does, and needs more registers for a pixel.
enum Form { OPAQUE_BYTES, ANY_SAMPLES, PRECISE };

__host__ __device__ constexpr int run_length(Form form) {
    return form == OPAQUE_BYTES ? T_RUN : form == ANY_SAMPLES ? 8 : 4;
}

template <int Length>
using Run = uint32_t[IMAGE_MAX_CHANNELS][Length];

template <int Count>
struct alignas(4 * Count) Words {
    uint32_t words[Count];
};

template <typename Value>
__device__ Value load_constant(const Value *address) {
    __builtin_assume(__isGlobal(address));
    return *address;
}

template <int Bytes, int Length>
__device__ void load_samples(const uint8_t *row, int x, uint32_t (&samples)[Length]) {
    const auto packed =
        load_constant(reinterpret_cast<const Words<Length * Bytes / 4> *>(row + x * Bytes));
#pragma unroll
    for (int index = 0; index < Length; index++)
        samples[index] = Bytes == 1 ? __byte_perm(packed.words[index / 4], 0, 0x4440 + index % 4)
                                    : packed.words[index / 2] >> index % 2 * 16 & 0xffff;
}

template <int Bytes, int Length>
__device__ void store_samples(uint8_t *row, int x, const uint32_t (&samples)[Length]) {
    Words<Length * Bytes / 4> packed;
#pragma unroll
    for (int word = 0; word < Length * Bytes / 4; word++) {
        const uint32_t *first = samples + word * 4 / Bytes;
        packed.words[word] = Bytes == 1 ? pack_clipped_bytes(first[0], first[1], first[2], first[3])
                                        : __byte_perm(first[0], first[1], 0x5410);
    }
    __builtin_assume(__isGlobal(row));
    *reinterpret_cast<decltype(packed) *>(row + x * Bytes) = packed;
}

// A missing alpha is loaded all the same and then replaced: a branch would make each plane's load
// wait for the one before.
template <int Channels, int Bytes, int Length>
__device__ void load_run(const Image &source, int x, int y, Run<Length> &run) {
#pragma unroll
    for (int channel = 0; channel < Channels; channel++) {
        int plane = channel == MAP_ALPHA ? source.channels - 1 : source.channels < 3 ? 0 : channel;
        load_samples<Bytes>(image_row(&source, plane, y), x, run[channel]);
    }
    if (Channels > MAP_COLOURS && !image_has_alpha(&source)) {
#pragma unroll
        for (uint32_t &alpha : run[MAP_ALPHA])
            alpha = image_max_sample(&source);
    }
}

template <int Channels, int Bytes, int Length>
__device__ void store_run(const Image &target, int x, int y, const Run<Length> &run) {
#pragma unroll
    for (int channel = 0; channel < Channels; channel++) {
        if (channel == MAP_ALPHA ? image_has_alpha(&target) : channel == 0 || target.channels >= 3)
            store_samples<Bytes>(
                image_row(&target, channel == MAP_ALPHA ? target.channels - 1 : channel, y), x,
                run[channel]);
    }
}

// A test of bits, which the compiler cannot turn into a switch.
__device__ bool is(const MapStage &stage, MapKind kind) {
    uint32_t bit;
    asm("shl.b32 %0, 1, %1;" : "=r"(bit) : "r"(int(stage.kind)));
    return bit & 1u << kind;
}

// Calls `visit` with each channel and position.
template <int Channels, int Length, typename Visit>
__device__ void for_each(Visit visit) {
#pragma unroll
    for (int channel = 0; channel < Channels; channel++) {
#pragma unroll
        for (int x = 0; x < Length; x++)
            visit(channel, x);
    }
}

template <typename Real>
struct alignas(16) Matrix {
    Real rows[MAP_COLOURS][4];
};

template <typename Real, int Length, typename Mix>
__device__ void multiply(const Real (&rows)[MAP_COLOURS][4], Real (&reals)[MAP_COLOURS][Length],
                         Mix mix) {
    const auto matrix = load_constant(reinterpret_cast<const Matrix<Real> *>(rows));
#pragma unroll
    for (int x = 0; x < Length; x++) {
        const Real red = reals[0][x], green = reals[1][x], blue = reals[2][x];
#pragma unroll
        for (int colour = 0; colour < MAP_COLOURS; colour++)
            reals[colour][x] = mix(matrix.rows[colour], red, green, blue);
    }
}

template <int Length>
__device__ void mix(const MapFormula &formula, const Run<Length> &run,
                    float (&reals)[MAP_COLOURS][Length]) {
    const int count = formula.matrix_count, uniform = formula.uniform;
    for_each<MAP_COLOURS, Length>([&](int colour, int x) { reals[colour][x] = run[colour][x]; });
#pragma unroll 1
    for (int index = 0; index < count; index++) {
        if (uniform >> index & 1) {
            const float4 row = __ldg(reinterpret_cast<const float4 *>(formula.floats[index]));
            for_each<MAP_COLOURS, Length>([&](int colour, int x) {
                reals[colour][x] = map_clamp(fmaf(row.x, reals[colour][x], row.w));
            });
        } else {
            multiply(formula.floats[index], reals, map_mix);
        }
    }
}

template <int Length>
__device__ void mix_precisely(const MapFormula &formula, const Run<Length> &run,
                              float (&reals)[MAP_COLOURS][Length]) {
    double wide[MAP_COLOURS][Length];
    for_each<MAP_COLOURS, Length>([&](int colour, int x) { wide[colour][x] = run[colour][x]; });
#pragma unroll 1
    for (int index = 0; index < formula.matrix_count; index++)
        multiply(formula.doubles[index], wide, map_mix_precisely);
    for_each<MAP_COLOURS, Length>([&](int colour, int x) { reals[colour][x] = wide[colour][x]; });
}

template <Form Chosen, int Length>
__device__ void apply_formula(const void *table, const MapStage &stage, Run<Length> &run) {
    const MapFormula &formula = *map_formula(table, &stage);
    __builtin_assume(__isGlobal(&formula));
    const MapCurve curve = formula.curve;
    float reals[MAP_COLOURS][Length];
    if (Chosen == PRECISE && formula.precise)
        mix_precisely(formula, run, reals);
    else
        mix(formula, run, reals);
    if (curve.offset) {
        const auto *segments = reinterpret_cast<const float2 *>(map_segments(table, curve));
        for_each<MAP_COLOURS, Length>([&](int colour, int x) {
            float &real = reals[colour][x];
            const float2 segment = __ldg(segments + uint32_t(map_segment_index(curve, real)));
            real = map_follow({segment.x, segment.y}, real);
        });
    }
    for_each<MAP_COLOURS, Length>(
        [&](int colour, int x) { run[colour][x] = map_round(reals[colour][x], stage.top); });
}

template <typename Sample, int Length>
__device__ void look_up(const Image &operand, Run<Length> &run) {
    const Image tables = load_constant(&operand);
    const auto *first = reinterpret_cast<const Sample *>(tables.data);
    const uint32_t stride = tables.channels == 1 ? 0 : tables.plane_bytes / sizeof(Sample);
    for_each<MAP_COLOURS, Length>([&](int colour, int x) {
        run[colour][x] = __ldg(first + (run[colour][x] + colour * stride));
    });
}

template <uint32_t Top, int Length>
__device__ void flatten(const MapStage &stage, Run<Length> &run) {
    for_each<MAP_COLOURS, Length>([&](int colour, int x) {
        run[colour][x] =
            map_flatten(run[colour][x], run[MAP_ALPHA][x], stage.background[colour], Top);
    });
    for_each<1, Length>([&](int, int x) { run[MAP_ALPHA][x] = Top; });
}

// map_unpremultiply with one reciprocal for all colours. The estimate, a product of subnormals as
// in map_round, is right or one short.
__device__ uint32_t unpremultiply(uint32_t colour, uint32_t alpha) {
    const uint32_t covered = min(colour, alpha), divisor = max(alpha, 1);
    const float scale = __fdividef(UINT16_MAX, divisor);
    const uint32_t estimate = __float_as_uint(__fmul_rz(__uint_as_float(covered), scale));
    return estimate + (covered * UINT16_MAX + divisor / 2 - estimate * divisor >= divisor);
}

// The stages that involve alpha or the depth. Here and below, an `else` would make the compiler
// copy the run to other registers.
template <int Length>
__device__ void convert(const MapStage &stage, Run<Length> &run) {
    const auto change_all = [&](auto change) {
        for_each<IMAGE_MAX_CHANNELS, Length>(
            [&](int channel, int x) { run[channel][x] = change(run[channel][x]); });
    };
    const auto change_colours = [&](auto change) {
        for_each<MAP_COLOURS, Length>(
            [&](int colour, int x) { run[colour][x] = change(run[colour][x], run[MAP_ALPHA][x]); });
    };
    if (is(stage, MAP_WIDEN))
        change_all(map_widen);
    if (is(stage, MAP_NARROW))
        change_all(map_narrow);
    if (is(stage, MAP_PREMULTIPLY))
        change_colours([](uint32_t colour, uint32_t alpha) {
            return map_premultiply(colour, alpha, UINT16_MAX);
        });
    if (is(stage, MAP_UNPREMULTIPLY))
        change_colours(unpremultiply);
    if (is(stage, MAP_CLEAR_HIDDEN))
        change_colours([](uint32_t colour, uint32_t alpha) { return alpha ? colour : 0; });
    if (is(stage, MAP_FLATTEN) && stage.top == UINT8_MAX)
        flatten<UINT8_MAX>(stage, run);
    if (is(stage, MAP_FLATTEN) && stage.top == UINT16_MAX)
        flatten<UINT16_MAX>(stage, run);
}

template <Form Chosen, int Length>
__device__ void apply_stage(const Step &step, const void *table, const MapStage &stage,
                            Run<Length> &run) {
    if (Chosen != OPAQUE_BYTES && stage.kind < MAP_LUMA)
        convert(stage, run);
    if (is(stage, MAP_FORMULA))
        apply_formula<Chosen>(table, stage, run);
    if (is(stage, MAP_INVERT)) {
        for_each<MAP_COLOURS, Length>(
            [&](int colour, int x) { run[colour][x] = stage.top - run[colour][x]; });
    }
    if (is(stage, MAP_THRESHOLD)) {
        for_each<MAP_COLOURS, Length>([&](int colour, int x) {
            run[colour][x] = run[colour][x] >= stage.level ? stage.top : 0;
        });
    }
    if (is(stage, MAP_LUMA)) {
        for_each<1, Length>([&](int, int x) {
            run[0][x] = run[1][x] = run[2][x] = map_luma(run[0][x], run[1][x], run[2][x]);
        });
    }
    if (is(stage, MAP_LOOK_UP) && stage.top == UINT8_MAX)
        look_up<uint8_t>(step.operand, run);
    if (Chosen != OPAQUE_BYTES && is(stage, MAP_LOOK_UP) && stage.top == UINT16_MAX)
        look_up<uint16_t>(step.operand, run);
}

template <Form Chosen>
__global__ void __launch_bounds__(THREADS, T_BLOCKS) map_pixels(Batch batch) {
    constexpr int LENGTH = run_length(Chosen);
    constexpr int CHANNELS = Chosen == OPAQUE_BYTES ? MAP_COLOURS : IMAGE_MAX_CHANNELS;
    const Unit unit = find_unit(batch);
    const Step &step = unit.step;
    const Image source = step.source;
    const uint32_t position = unit.index * THREADS + threadIdx.x;
    const uint32_t across = divide_up(source.width, LENGTH);
    const int x = position % across * LENGTH, y = position / across;
    if (y >= source.height)
        return;

    Run<LENGTH> run;
    if (Chosen == OPAQUE_BYTES || source.sample_bytes == 1)
        load_run<CHANNELS, 1>(source, x, y, run);
    else
        load_run<CHANNELS, 2>(source, x, y, run);
    const auto *stages = static_cast<const MapStage *>(step.table);
    const int stage_count = step.map.stage_count;
#pragma unroll 1
    for (int index = 0; index < stage_count; index++)
        apply_stage<Chosen>(step, stages, load_constant(stages + index), run);
    const Image target = step.target;
    if (Chosen == OPAQUE_BYTES || target.sample_bytes == 1)
        store_run<CHANNELS, 1>(target, x, y, run);
    else
        store_run<CHANNELS, 2>(target, x, y, run);
}

bool is_opaque_bytes(const Image &image) {
    return image.sample_bytes == 1 && !image_has_alpha(&image);
}

Form form_for(const Step *step) {
    const auto *stages = static_cast<const MapStage *>(step->table);
    bool plain = is_opaque_bytes(step->source) && is_opaque_bytes(step->target);
    for (const MapStage *stage = stages; stage < stages + step->map.stage_count; stage++) {
        if (stage->kind == MAP_FORMULA && map_formula(stages, stage)->precise)
            return PRECISE;
        plain = plain && stage->kind >= MAP_LUMA;
    }
    return plain ? OPAQUE_BYTES : ANY_SAMPLES;
}

// For one pixel. A table for 16 bits spans many cache lines, so noise makes it slower to read.
struct Instructions {
    float usual, worst;
};

Instructions count_instructions(const void *table, const MapStage &stage) {
    const float scattered = stage.top == UINT8_MAX ? 0 : 400;
    if (stage.kind == MAP_LOOK_UP)
        return {12, 12 + scattered};
    if (stage.kind != MAP_FORMULA) {
        const float count = stage.kind == MAP_UNPREMULTIPLY ? 60 : 12;
        return {count, count};
    }
    const MapFormula &formula = *map_formula(table, &stage);
    const float count = (1 + formula.matrix_count) * (formula.precise ? 60 : 9);
    return formula.curve.offset ? Instructions{count + 20, count + 20 + scattered}
                                : Instructions{count, count};
}

void describe(const Step *step, StepWork *work) {
    constexpr float INSTRUCTIONS_PER_CYCLE = 100;
    const Image &source = step->source, &target = step->target;
    const Form form = form_for(step);
    const int bytes = source.channels * source.sample_bytes + target.channels * target.sample_bytes;
    float usual = bytes / BYTES_PER_CYCLE, worst = usual;
    for (int index = 0; index < step->map.stage_count; index++) {
        const Instructions count =
            count_instructions(step->table, static_cast<const MapStage *>(step->table)[index]);
        usual += count.usual / INSTRUCTIONS_PER_CYCLE;
        worst += count.worst / INSTRUCTIONS_PER_CYCLE;
    }
    const int length = run_length(form), pixels = THREADS * length;
    add_bounded_pass(work, form,
                     divide_up(divide_up(source.width, length) * source.height, THREADS),
                     pixels * usual, worst > usual ? pixels * worst : 0);
}

template <Form Chosen>
Kernel kernel_for(const char *name) {
    return {name, reinterpret_cast<const void *>(map_pixels<Chosen>), THREADS, nullptr};
}

const Kernel KERNELS[] = {kernel_for<OPAQUE_BYTES>("map bytes"), kernel_for<ANY_SAMPLES>("map"),
                          kernel_for<PRECISE>("map precisely")};

} // namespace

const CudaPrimitive CUDA_MAP = {describe, nullptr, {&KERNELS[0], &KERNELS[1], &KERNELS[2]}};
