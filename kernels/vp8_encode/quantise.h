/* A block's levels, and what they cost in rate and distortion. */
#pragma once

#include "kernels/vp8_encode/transform.h"

enum {
    STEP_BITS = 6, /* sizes are in 64ths of a step */
    STEP = 1 << STEP_BITS,
    /* No size beyond this is ever dropped, so it need not count for more. */
    LARGEST_ERROR = 8 * STEP,
    MAX_WEIGHT = 255,
    /* Beyond the priced levels, each costs this much more, up to a point. */
    EXCESS_COST = VP8_BIT_COST / 12,
    MOST_EXCESS = 1024,
    ROUNDING = 27,
    END_BITS = 5,   /* the lowest of a score */
    COST_SHIFT = 6, /* errors are summed at a finer scale than costs */
};

typedef struct {
    Vp8Quantiser quantiser;
    const Vp8LevelCosts *costs;
    uint32_t importance;
    uint32_t context;
    Vp8Opening opening;
    bool lacks_dc;
} BlockTerms;

typedef struct {
    uint32_t end;   /* after the last level that is not 0 */
    uint32_t score; /* rate and weighted distortion */
} Quantised;

PORTABLE BlockTerms block_terms(const Vp8Prices *prices, uint32_t segment, uint32_t plane,
                                uint32_t importance, uint32_t context) {
    BlockTerms terms = {prices->quantisers[segment][plane],
                        &prices->levels[plane],
                        importance,
                        context,
                        prices->openings[plane],
                        plane == VP8_PLANE_AFTER_Y2};
    return terms;
}

PORTABLE int32_t error_weight(const BlockTerms *terms, bool is_ac) {
    return (int32_t)least((terms->importance * terms->quantiser.weights[is_ac] + 0x8000) >> 16,
                          MAX_WEIGHT);
}

PORTABLE int32_t dropping_error(int32_t size) {
    const int32_t error = (int32_t)least((uint32_t)size, LARGEST_ERROR);
    return error * error;
}

PORTABLE int32_t size_in_steps(int32_t value, int32_t reciprocal) {
    return __builtin_abs(value) * reciprocal >> 14;
}

/* Choosing each level by its own rate and distortion would save only another 0.5%. */
PORTABLE int32_t level_of_size(int32_t size) {
    return (size + ROUNDING) >> STEP_BITS;
}

SPECIALISED int32_t level_of(int32_t value, const Vp8Quantiser *quantiser, bool is_ac) {
    const int32_t level = level_of_size(size_in_steps(value, quantiser->reciprocals[is_ac]));
    return value < 0 ? -level : level;
}

/* Ends the block where that is cheapest. Until the last line, scores count from dropping all. */
SPECIALISED Quantised quantise(const Coefficients *values, const BlockTerms *terms) {
    const int32_t weights[] = {error_weight(terms, false), error_weight(terms, true)};
    int32_t sizes[VP8_COEFFICIENTS], energies[] = {0, 0};
    int32_t later[VP8_COEFFICIENTS + 1]; /* the bits of all sizes from each on */
    later[VP8_COEFFICIENTS] = 0;
    UNROLLED
    for (uint32_t at = VP8_COEFFICIENTS; at-- > 0;) {
        const int32_t value = at == 0 && terms->lacks_dc ? 0 : values->at[vp8_zigzag(at)];
        sizes[at] = size_in_steps(value, terms->quantiser.reciprocals[at > 0]);
        energies[at > 0] += dropping_error(sizes[at]);
        later[at] = later[at + 1] | sizes[at];
    }
    int32_t context = (int32_t)terms->context, excess = 0;
    int32_t best = (context == 0 ? terms->opening.is_empty
                                 : terms->costs->of[terms->lacks_dc][context][VP8_PRICED_LEVELS])
                   << COST_SHIFT;
    int32_t score = context == 0 ? terms->opening.goes_on << COST_SHIFT : 0;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++) {
        if (at % 3 == 0 && later[at] < STEP / 2)
            break;
        if (at == 0 && terms->lacks_dc)
            continue;
        const int32_t level = level_of_size(sizes[at]), error = sizes[at] - level * STEP;
        const int32_t priced = (int32_t)least((uint32_t)level, VP8_PRICED_LEVELS - 1);
        excess += level - priced;
        score += (terms->costs->of[vp8_band(at)][context][priced] << COST_SHIFT) +
                 (error * error - dropping_error(sizes[at])) * weights[at > 0];
        context = (int32_t)least((uint32_t)level, 2);
        const int32_t ending = at + 1 < VP8_COEFFICIENTS
                                   ? terms->costs->of[vp8_band(at + 1)][context][VP8_PRICED_LEVELS]
                               : level > 0 ? 0
                                           : VP8_IMPOSSIBLE;
        const int32_t ended =
            ((score + (ending << COST_SHIFT)) & -(1 << END_BITS)) | (int32_t)(at + 1);
        best = ended < best ? ended : best;
    }
    const int32_t total = best + energies[0] * weights[0] + energies[1] * weights[1];
    const Quantised result = {(uint32_t)best % (1 << END_BITS),
                              (uint32_t)(total >> COST_SHIFT) +
                                  least((uint32_t)excess, MOST_EXCESS) * EXCESS_COST};
    return result;
}

SPECIALISED Levels levels_of(const Coefficients *values, const BlockTerms *terms, uint32_t end) {
    Levels levels;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++) {
        const bool is_coded = at < end && !(at == 0 && terms->lacks_dc);
        levels.at[at] =
            (int16_t)(is_coded ? level_of(values->at[vp8_zigzag(at)], &terms->quantiser, at > 0)
                               : 0);
    }
    return levels;
}

SPECIALISED Coefficients dequantise(const Levels *levels, const Vp8Quantiser *quantiser) {
    Coefficients values;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++)
        values.at[vp8_zigzag(at)] = levels->at[at] * quantiser->steps[at > 0];
    return values;
}
