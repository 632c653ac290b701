// The stages of a map, each on a whole run of pixels.
//
// Stages are chosen by one `if` after another. With `else` or `switch`, the compiler gives each
// branch other registers for its results, and copies the run.
#pragma once

#include "kernels/run.cuh"

template <typename Real>
struct alignas(16) Matrix {
    Real rows[MAP_COLOURS][4];
};

// The assembly keeps the compiler from making a switch of these tests.
__device__ inline bool is(const MapStage &stage, MapKind kind) {
    uint32_t bit;
    asm("shl.b32 %0, 1, %1;" : "=r"(bit) : "r"(int(stage.kind)));
    return bit & 1u << kind;
}

template <typename Real, int Length, typename Mix>
__device__ void multiply(const Matrix<Real> &matrix, Real (&reals)[MAP_COLOURS][Length], Mix mix) {
    for_each<1, Length>([&](int, int x) {
        const Real red = reals[0][x], green = reals[1][x], blue = reals[2][x];
        for_each<MAP_COLOURS, 1>([&](int colour, int) {
            reals[colour][x] = mix(matrix.rows[colour], red, green, blue);
        });
    });
}

template <int Channels, int Length>
__device__ void mix(const MapFormula &formula, const Run<Channels, Length> &run,
                    float (&reals)[MAP_COLOURS][Length]) {
    const auto *matrices = reinterpret_cast<const Matrix<float> *>(formula.floats);
    const int count = formula.matrix_count;
    uint32_t uniform = formula.uniform;
    for_each<MAP_COLOURS, Length>(
        [&](int colour, int x) { reals[colour][x] = map_real(run[colour][x]); });
    if (formula.has_intake)
        for_each<MAP_COLOURS, Length>(
            [&](int colour, int x) { reals[colour][x] = map_intake(&formula)[run[colour][x]]; });
    int index = 0;
#pragma unroll 1
    do {
        const Matrix<float> matrix = matrices[index];
        if (uniform & 1) {
            const float scale = matrix.rows[0][0], offset = matrix.rows[0][MAP_OFFSET];
            for_each<MAP_COLOURS, Length>([&](int colour, int x) {
                reals[colour][x] = map_clamp(fmaf(scale, reals[colour][x], offset));
            });
        } else {
            multiply(matrix, reals, map_mix);
        }
        uniform >>= 1;
    } while (++index < count);
}

template <int Channels, int Length>
__device__ void mix_precisely(const MapFormula &formula, const Run<Channels, Length> &run,
                              float (&reals)[MAP_COLOURS][Length]) {
    const auto *matrices = reinterpret_cast<const Matrix<double> *>(formula.doubles);
    double wide[MAP_COLOURS][Length];
    for_each<MAP_COLOURS, Length>([&](int colour, int x) { wide[colour][x] = run[colour][x]; });
#pragma unroll 1
    for (int index = 0; index < formula.matrix_count; index++)
        multiply(Matrix<double>(matrices[index]), wide, map_mix_precisely);
    for_each<MAP_COLOURS, Length>([&](int colour, int x) { reals[colour][x] = wide[colour][x]; });
}

template <bool Precise, int Channels, int Length>
__device__ void apply_formula(const void *table, const MapStage &stage,
                              Run<Channels, Length> &run) {
    const MapFormula &formula = *map_formula(table, &stage);
    const MapCurve curve = formula.curve;
    float reals[MAP_COLOURS][Length];
    if (Precise && formula.precise)
        mix_precisely(formula, run, reals);
    else
        mix(formula, run, reals);
    const auto finish = [&](auto change) {
        for_each<MAP_COLOURS, Length>(
            [&](int colour, int x) { run[colour][x] = change(reals[colour][x]); });
    };
    if (curve.offset == 0) {
        finish([&](float real) { return map_round(real, stage.top); });
    } else if (Channels == MAP_COLOURS || stage.top == UINT8_MAX) {
        const auto *bytes = static_cast<const uint8_t *>(table);
        finish([&](float real) { return bytes[uint32_t(map_level_offset(curve, real))]; });
    } else {
        const MapSegment *segments = map_segments(table, curve);
        finish([&](float real) {
            return map_follow(segments[uint32_t(map_segment_index(curve, real))], real);
        });
    }
}

template <typename Sample, int Channels, int Length>
__device__ void look_up(const Image &tables, Run<Channels, Length> &run) {
    const auto *first = reinterpret_cast<const Sample *>(tables.data);
    const uint32_t stride = tables.channels == 1 ? 0 : tables.plane_bytes / sizeof(Sample);
    for_each<MAP_COLOURS, Length>([&](int colour, int x) {
        run[colour][x] = __ldg(first + (run[colour][x] + colour * stride));
    });
}

template <uint32_t Top, int Length>
__device__ void flatten(const MapStage &stage, Run<IMAGE_MAX_CHANNELS, Length> &run) {
    for_each<MAP_COLOURS, Length>([&](int colour, int x) {
        run[colour][x] =
            map_flatten(run[colour][x], run[MAP_ALPHA][x], stage.background[colour], Top);
    });
    for_each<1, Length>([&](int, int x) { run[MAP_ALPHA][x] = Top; });
}

// map_unpremultiply with one reciprocal for all colours. The estimate, a product of subnormals as
// in map_round, is right or one short.
__device__ inline uint32_t unpremultiply(uint32_t colour, uint32_t alpha) {
    const uint32_t covered = min(colour, alpha), divisor = max(alpha, 1);
    const float scale = __fdividef(UINT16_MAX, divisor);
    const uint32_t estimate = __float_as_uint(__fmul_rz(__uint_as_float(covered), scale));
    return estimate + (covered * UINT16_MAX + divisor / 2 - estimate * divisor >= divisor);
}

// The stages that involve alpha or the depth.
template <int Length>
__device__ void convert(const MapStage &stage, Run<IMAGE_MAX_CHANNELS, Length> &run) {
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

// The stages in whole numbers that ignore alpha.
template <int Channels, int Length>
__device__ void recolour(const MapStage &stage, const Image &tables, Run<Channels, Length> &run) {
    if (is(stage, MAP_INVERT))
        for_each<MAP_COLOURS, Length>(
            [&](int colour, int x) { run[colour][x] = stage.top - run[colour][x]; });
    if (is(stage, MAP_THRESHOLD))
        for_each<MAP_COLOURS, Length>([&](int colour, int x) {
            run[colour][x] = run[colour][x] >= stage.level ? stage.top : 0;
        });
    if (is(stage, MAP_LUMA))
        for_each<1, Length>([&](int, int x) {
            run[0][x] = run[1][x] = run[2][x] = map_luma(run[0][x], run[1][x], run[2][x]);
        });
    if (is(stage, MAP_LOOK_UP) && stage.top == UINT8_MAX)
        look_up<uint8_t>(tables, run);
    if (Channels > MAP_COLOURS && is(stage, MAP_LOOK_UP) && stage.top == UINT16_MAX)
        look_up<uint16_t>(tables, run);
}

// `table` may be a copy of the step's.
template <bool Precise, int Channels, int Length>
__device__ void apply_stage(const Step &step, const void *table, MapStage stage,
                            Run<Channels, Length> &run) {
    if constexpr (Channels > MAP_COLOURS) {
        if (stage.kind < MAP_LUMA)
            convert(stage, run);
    }
    if (stage.kind >= MAP_LUMA && stage.kind < MAP_FORMULA)
        recolour(stage, step.operand, run);
    if (is(stage, MAP_FORMULA))
        apply_formula<Precise>(table, stage, run);
}
