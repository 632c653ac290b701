/* The project primitive. Positions need doubles, which most cards are slow at, so all the planes
 * share them. */
#pragma once

#include "kernels/floats/runs.h"

PORTABLE Tiling project_tiling(void) {
    const Tiling tiling = {TILE_WIDTH, TILE_HEIGHT / 2, 1};
    return tiling;
}

static inline void project_describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, 0, &step->target, project_tiling(),
                   60 + step->target.channels * (OPERATIONS_FOR_MEMORY + 20));
}

/* Along one axis: the pixel at or before each position, and how far past its centre that is. */
typedef struct {
    int32_t pixels[RUN];
    float fractions[RUN];
} Positions;

PORTABLE double project_row(const double row[3], int32_t x, int32_t y) {
    return fma(row[0], (double)x, fma(row[1], (double)y, row[2]));
}

enum { FRACTION_BITS = 24 };

/* In fixed point. Beside so large a number, a double's last bits are the fraction, which saves the
 * slow conversions. What is too large for that, or is NaN, lands far outside any image. */
PORTABLE int64_t fixed_position(double numerator, double scale) {
    const double large = 0x1.8p28, sum = fma(numerator, scale, large);
    uint64_t bits, zero;
    memcpy(&bits, &sum, sizeof bits);
    memcpy(&zero, &large, sizeof zero);
    return (int64_t)(bits - zero);
}

/* All that lies well beyond an edge is alike. */
SPECIALISED void set_position(Positions *positions, int32_t lane, int64_t fixed) {
    const int32_t far = 1 << 30, high = (int32_t)(fixed >> 32);
    const bool is_near = (uint32_t)high + (1 << 16) < 2 << 16;
    positions->pixels[lane] = is_near ? (int32_t)(fixed >> FRACTION_BITS) : far;
    positions->fractions[lane] =
        (float)(int32_t)(fixed & ((1 << FRACTION_BITS) - 1)) * (1.0f / (1 << FRACTION_BITS));
}

/* A neighbour of no weight must not spread NaN. */
SPECIALISED float mix_pair(SampleType type, float first, float second, float share) {
    const float mixed = fmaf(share, second - first, first);
    return type == SAMPLE_F32 && share == 0 ? first : mixed;
}

/* Mixes the sample at `first` with the next, in the source's own levels. */
SPECIALISED float mix_in_row(SampleType type, const uint8_t *first, float share) {
    assume_global(first);
#ifdef __CUDA_ARCH__
    /* A subnormal's bits are a whole number, so nothing is converted. The scaling is exact. */
    if (type != SAMPLE_F32) {
        const uint16_t *words = (const uint16_t *)first;
        const float left = bits_to_float(type == SAMPLE_U8 ? first[0] : words[0]),
                    right = bits_to_float(type == SAMPLE_U8 ? first[1] : words[1]);
        return fmaf(share * 0x1p126f, right - left, left * 0x1p126f) * 0x1p23f;
    }
#endif
    return mix_pair(type, float_at(first, type, 0), float_at(first, type, 1), share);
}

SPECIALISED float sample_or(const Image *image, int32_t plane, int32_t x, int32_t y,
                            float background) {
    const bool is_inside =
        ((uint32_t)x < (uint32_t)image->width) & ((uint32_t)y < (uint32_t)image->height);
    return is_inside ? float_at(image_row(image, plane, y), image->type, x) : background;
}

/* With `is_inside`, every position has its four neighbours in the source. */
SPECIALISED void project_run(Image source, bool is_inside, const Step *step, int32_t x, int32_t y,
                             const Positions *across, const Positions *down) {
    const SampleType type = source.type;
    const Image target = of_type(step->target, type);
    const uint8_t *corners[RUN];
    EACH_LANE (lane)
        corners[lane] =
            is_inside
                ? source.data + (size_t)(uint32_t)down->pixels[lane] * (uint32_t)source.row_bytes +
                      (uint32_t)(across->pixels[lane] * bytes_of_type(type))
                : NULL;
    ROLLED
    for (int32_t plane = 0; plane < target.channels; plane++) {
        const float background = step->projection.background[plane] * (float)type_white(type);
        float run[RUN];
        EACH_LANE (lane) {
            const int32_t left = across->pixels[lane], top = down->pixels[lane];
            float rows[2];
            FULLY_UNROLLED
            for (int32_t below = 0; below < 2; below++)
                rows[below] =
                    is_inside
                        ? mix_in_row(type, corners[lane] + (size_t)below * source.row_bytes,
                                     across->fractions[lane])
                        : mix_pair(type, sample_or(&source, plane, left, top + below, background),
                                   sample_or(&source, plane, left + 1, top + below, background),
                                   across->fractions[lane]);
            run[lane] = mix_pair(type, rows[0], rows[1], down->fractions[lane]) * unit_scale(type);
            if (is_inside)
                corners[lane] += source.plane_bytes;
        }
        run_store(&target, plane, x, y, run);
    }
}

PORTABLE void project_unit(const Step *step, uint32_t unit) {
    const Tile tile = tile_at(&step->target, project_tiling(), unit);
    const Image source = step->source;
    const Projection *projection = &step->projection;
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        Positions across, down;
        int32_t is_inside = 1;
        EACH_LANE (lane) {
            const double scale = 1 / project_row(projection->matrix[2], x + lane, y);
            set_position(&across, lane,
                         fixed_position(project_row(projection->matrix[0], x + lane, y), scale));
            set_position(&down, lane,
                         fixed_position(project_row(projection->matrix[1], x + lane, y), scale));
            is_inside &= ((uint32_t)across.pixels[lane] < (uint32_t)source.width - 1) &
                         ((uint32_t)down.pixels[lane] < (uint32_t)source.height - 1);
        }
        if (is_inside)
            WITH_TYPE(source, project_run, true, step, x, y, &across, &down);
        else
            WITH_TYPE(source, project_run, false, step, x, y, &across, &down);
    }
}
