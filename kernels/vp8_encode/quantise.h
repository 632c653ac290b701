/* Chooses a block's levels by rate and distortion. */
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
    COSTLIEST_LEVEL = 128,
    COST_SHIFT = 6, /* errors are summed at a finer scale than costs */
};

typedef struct {
    Vp8Quantiser quantiser;
    const Vp8LevelCosts *costs;
    uint32_t importance;
    uint32_t context;
    uint32_t goes_on; /* see Vp8Prices */
    bool lacks_dc;
} BlockTerms;

typedef struct {
    int32_t levels[VP8_COEFFICIENTS]; /* in zigzag order; from `end` on they mean nothing */
    uint32_t end;                     /* after the last level that is not 0 */
    uint32_t score;                   /* rate and weighted distortion */
} Quantised;

PORTABLE BlockTerms block_terms(const Vp8Prices *prices, uint32_t segment, uint32_t plane,
                                uint32_t importance, uint32_t context) {
    BlockTerms terms = {prices->quantisers[segment][plane],
                        &prices->levels[plane],
                        importance,
                        context,
                        prices->goes_on[plane],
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

/* Each level is the nearest or the one below, given those before it, and the block ends where that
 * is cheapest. A trellis would save only another 0.3%. Scores count from dropping everything. */
SPECIALISED Quantised quantise(const Coefficients *values, const BlockTerms *terms) {
    const int32_t weights[] = {error_weight(terms, false), error_weight(terms, true)};
    Quantised result;
    int32_t energies[] = {0, 0};
    uint32_t reach = 0;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++) {
        const int32_t value = at == 0 && terms->lacks_dc ? 0 : values->at[vp8_zigzag(at)];
        result.levels[at] = value * terms->quantiser.reciprocals[at > 0] >> 14;
        const int32_t size = __builtin_abs(result.levels[at]);
        energies[at > 0] += dropping_error(size);
        reach = size >= STEP / 2 ? at + 1 : reach;
    }
    uint32_t context = terms->context;
    int32_t best = terms->costs->of[terms->lacks_dc][context][VP8_PRICED_LEVELS] << COST_SHIFT;
    int32_t score = context == 0 ? (int32_t)terms->goes_on << COST_SHIFT : 0;
    result.end = 0;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++) {
        if (at >= reach)
            break;
        if (at == 0 && terms->lacks_dc)
            continue;
        const int32_t size = __builtin_abs(result.levels[at]), weight = weights[at > 0];
        const int32_t nearest = (size + STEP / 2) >> STEP_BITS, error = size - nearest * STEP;
        const int32_t slot = (int32_t)least((uint32_t)nearest, VP8_PRICED_LEVELS - 1);
        const int32_t excess = (int32_t)least((uint32_t)nearest, COSTLIEST_LEVEL) - slot;
        const uint16_t *costs = &terms->costs->of[vp8_band(at)][context][slot];
        const int32_t kept = costs[0] << COST_SHIFT;
        const int32_t lowered =
            (costs[-(nearest > 0)] << COST_SHIFT) + (2 * error + STEP) * STEP * weight;
        const int32_t level = nearest - (lowered < kept);
        score += (lowered < kept ? lowered : kept) + (excess * EXCESS_COST << COST_SHIFT) +
                 (error * error - dropping_error(size)) * weight;
        result.levels[at] = result.levels[at] < 0 ? -level : level;
        context = least((uint32_t)level, 2);
        const int32_t ended =
            at + 1 == VP8_COEFFICIENTS
                ? score
                : score + (terms->costs->of[vp8_band(at + 1)][context][VP8_PRICED_LEVELS]
                           << COST_SHIFT);
        if (level > 0 && ended < best) {
            best = ended;
            result.end = at + 1;
        }
    }
    result.score =
        (uint32_t)(best + energies[0] * weights[0] + energies[1] * weights[1]) >> COST_SHIFT;
    return result;
}

SPECIALISED Levels levels_of(const Quantised *chosen) {
    Levels levels;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++)
        levels.at[at] = (int16_t)(at < chosen->end ? chosen->levels[at] : 0);
    return levels;
}

SPECIALISED Coefficients dequantise(const Levels *levels, const Vp8Quantiser *quantiser) {
    Coefficients values;
    UNROLLED
    for (uint32_t at = 0; at < VP8_COEFFICIENTS; at++)
        values.at[vp8_zigzag(at)] = levels->at[at] * quantiser->steps[at > 0];
    return values;
}
