#include "codec/webp/vp8_tuning.h"

#include "codec/video/vp8_tables.h"

#include <glib.h>
#include <math.h>

/* These were fitted to SSIM and Butteraugli together, on photographs. */

/* An error shows less among contrast. A block's importance is a falling power of its variance. */
enum { USUAL_IMPORTANCE = 1024, LEAST_IMPORTANCE = 200 };
static const double USUAL_VARIANCE = 60, NOISE_VARIANCE = 30, MASKING_POWER = 0.55;

/* The first segment is for nearly flat macroblocks. Each further one is this much less important,
 * and its step grows by a power of that. */
static const double FIRST_SEGMENT_SHARE = 0.85, SEGMENT_RATIO = 1.5, STEP_POWER = 0.65;

/* At the usual importance, an error of one step is worth this many bits. */
static const double BITS_PER_STEP = 22, CHROMA_WEIGHT = 1.2;
static const double FILTER_LEVEL_PER_STEP = 0.25;

typedef struct {
    const Vp8Tables *tables;
    uint32_t cost;
} Tally;

static void add_cost(void *context, uint32_t slot, bool bit) {
    Tally *tally = context;

    const uint32_t of_zero = slot < VP8_TOKEN_SLOTS
                                 ? ((const uint8_t *)&VP8_DEFAULT_PROBABILITIES)[slot]
                                 : slot - VP8_FITTED_SLOTS;
    tally->cost += tally->tables->decision_costs[bit ? 256 - of_zero : of_zero];
}

static uint16_t take_cost(Tally *tally) {
    const uint32_t cost = tally->cost;
    tally->cost = 0;
    return (uint16_t)cost;
}

static void price_levels(Vp8Tables *tables, uint32_t plane) {
    Tally tally = {tables, 0};
    for (uint32_t band = 0; band < VP8_BANDS; band++) {
        for (uint32_t context = 0; context < VP8_CONTEXTS; context++) {
            const uint32_t tree = vp8_tree_slot(plane, band, context);
            uint16_t *costs = tables->prices.levels[plane].of[band][context];
            for (int32_t level = 0; level < VP8_PRICED_LEVELS; level++) {
                if (context > 0)
                    add_cost(&tally, tree, true);
                vp8_spell_level(add_cost, &tally, tree, level);
                costs[level] = take_cost(&tally);
            }
            const uint8_t of_ending = ((const uint8_t *)&VP8_DEFAULT_PROBABILITIES)[tree];
            costs[VP8_PRICED_LEVELS] =
                context > 0 ? tables->decision_costs[of_ending] : VP8_IMPOSSIBLE;
        }
    }
    const uint8_t of_empty =
        VP8_DEFAULT_PROBABILITIES.of_zero[plane][plane == VP8_PLANE_AFTER_Y2][0][0];
    tables->prices.openings[plane] =
        (Vp8Opening){tables->decision_costs[of_empty], tables->decision_costs[256 - of_empty]};
}

static void price_modes(Vp8Tables *tables) {
    Tally tally = {tables, 0};
    for (uint32_t mode = 0; mode <= VP8_SPLIT; mode++) {
        vp8_spell_luma_mode(add_cost, &tally, mode);
        tables->prices.luma_modes[mode] = take_cost(&tally);
    }
    for (uint32_t mode = 0; mode < VP8_WHOLE_MODES; mode++) {
        vp8_spell_chroma_mode(add_cost, &tally, mode);
        tables->prices.chroma_modes[mode] = take_cost(&tally);
    }
    for (uint32_t pair = 0; pair < VP8_MODES * VP8_MODES; pair++) {
        const uint32_t above = pair / VP8_MODES, left = pair % VP8_MODES;
        for (uint32_t mode = 0; mode < VP8_MODES; mode++) {
            vp8_spell_block_mode(add_cost, &tally, VP8_MODE_PROBABILITIES.of_zero[above][left],
                                 mode);
            tables->block_mode_costs[above][left][mode] = take_cost(&tally);
        }
    }
}

/* libwebp's curve, on which size grows about evenly with the quality. Its segments spread less at
 * the lowest qualities, so there the curve is flatter here. */
static double usual_step(int32_t quality) {
    const double share = quality / 100.0, size = share < 0.75 ? share * 2 / 3 : 2 * share - 1;
    const double step = VP8_AC_STEPS[(int32_t)((VP8_QUANTISERS - 1) * (1 - cbrt(size)))];
    return MIN(step, (step + 60) / 2);
}

static double importance_of(double variance) {
    return USUAL_IMPORTANCE *
           pow((variance + NOISE_VARIANCE) / (USUAL_VARIANCE + NOISE_VARIANCE), -MASKING_POWER);
}

static uint8_t nearest_index(double step) {
    uint8_t index = 0;
    while (index + 1 < VP8_QUANTISERS && VP8_AC_STEPS[index] + VP8_AC_STEPS[index + 1] < 2 * step)
        index++;
    return index;
}

/* Section 14.1 of RFC 6386. `weight` is that of an error of one in a coefficient of luma. */
static void set_quantisers(Vp8Quantiser *quantisers, uint8_t index, double weight) {
    const int32_t dc = VP8_DC_STEPS[index], ac = VP8_AC_STEPS[index];
    const int32_t steps[VP8_PLANES][2] = {[VP8_PLANE_AFTER_Y2] = {dc, ac},
                                          [VP8_PLANE_Y2] = {2 * dc, MAX(ac * 155 / 100, 8)},
                                          [VP8_PLANE_CHROMA] = {MIN(dc, 132), ac},
                                          [VP8_PLANE_LUMA] = {dc, ac}};
    for (int32_t plane = 0; plane < VP8_PLANES; plane++) {
        /* Y2's coefficients are at twice the scale. */
        const double share = plane == VP8_PLANE_Y2       ? 0.25
                             : plane == VP8_PLANE_CHROMA ? CHROMA_WEIGHT
                                                         : 1;
        for (int32_t is_ac = 0; is_ac < 2; is_ac++) {
            const int32_t step = steps[plane][is_ac];
            quantisers[plane].steps[is_ac] = (uint16_t)step;
            quantisers[plane].reciprocals[is_ac] = (1 << 18) / step;
            quantisers[plane].weights[is_ac] =
                (uint16_t)MIN(weight * share * step * step, UINT16_MAX);
        }
    }
}

static void set_segments(Vp8Tables *tables, double step) {
    const double weight = BITS_PER_STEP * VP8_BIT_WEIGHT / USUAL_IMPORTANCE / (step * step);
    for (int32_t segment = 0; segment < VP8_SEGMENTS; segment++) {
        const double importance =
            importance_of(0) * FIRST_SEGMENT_SHARE / pow(SEGMENT_RATIO, segment);
        const uint8_t index = nearest_index(step * pow(importance / USUAL_IMPORTANCE, -STEP_POWER));
        tables->segment_floors[segment] =
            segment + 1 < VP8_SEGMENTS ? (uint16_t)(importance / sqrt(SEGMENT_RATIO)) : 0;
        tables->quantiser_indices[segment] = index;
        tables->filter_levels[segment] =
            (uint8_t)MIN(VP8_AC_STEPS[index] * FILTER_LEVEL_PER_STEP, 63);
        set_quantisers(tables->prices.quantisers[segment], index, weight);
    }
}

void vp8_tune(Vp8Tables *tables, int32_t quality) {
    *tables = (Vp8Tables){.defaults = VP8_DEFAULT_PROBABILITIES,
                          .updates = VP8_UPDATE_PROBABILITIES,
                          .modes = VP8_MODE_PROBABILITIES};
    for (uint32_t share = 1; share < 256; share++)
        tables->decision_costs[share] = (uint16_t)lround(-log2(share / 256.0) * VP8_BIT_COST);
    for (uint32_t plane = 0; plane < VP8_PLANES; plane++)
        price_levels(tables, plane);
    price_modes(tables);
    for (int32_t activity = 0; activity < VP8_ACTIVITIES; activity++) {
        const double variance = (ldexp(8 + activity % 8, activity / 8) - 8) / VP8_COEFFICIENTS;
        tables->importances[activity] = (uint16_t)MAX(importance_of(variance), LEAST_IMPORTANCE);
    }
    set_segments(tables, usual_step(quality));
}
