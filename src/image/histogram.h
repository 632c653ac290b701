/* The exact arithmetic of the histogram primitive, which counts each colour plane's visible samples
 * and writes a tone table for it: a row with a sample for every level. */
#pragma once

#include "image/binning.h"

/* The last gives the 32-bit counts in place of a table. */
typedef enum { TONE_EQUALIZE, TONE_STRETCH, TONE_OTSU, TONE_COUNTS } ToneMethod;

typedef struct {
    ToneMethod method;
    double cutoff; /* TONE_STRETCH leaves out this percentage of the samples at either end */
} Histogram;

/* Some of a plane's samples. */
typedef struct {
    uint64_t count, sum;
} Population;

/* The levels from `first` to `end` of a plane's histogram: all of them on the CPU, and one thread's
 * share on the GPU. */
typedef struct {
    const uint32_t *counts;
    uint32_t top, first, end;
    Population darker; /* the samples below `first` */
} LevelRange;

typedef struct {
    Population all;
    uint32_t darkest, lightest; /* with no samples, `top` and 0 */
    uint32_t last_black;        /* only for TONE_OTSU */
} ToneSurvey;

typedef struct {
    double merit;
    uint32_t last_black;
} OtsuSplit;

PORTABLE Binning histogram_binning(const Image *image) {
    const bool alpha = image_has_alpha(image);
    Binning binning = {
        image->width, image->height, 1, 1, image->channels - alpha, image_max_sample(image) + 1,
        false,        alpha};
    return binning;
}

PORTABLE Population population_with(Population population, uint32_t level, uint32_t count) {
    Population more = {population.count + count, population.sum + (uint64_t)level * count};
    return more;
}

PORTABLE Population tone_population(const LevelRange *range) {
    Population all = {0, 0};
    for (uint32_t level = range->first; level < range->end; level++)
        all = population_with(all, level, range->counts[level]);
    return all;
}

/* `all` is of the whole histogram. */
PORTABLE ToneSurvey tone_survey(const LevelRange *range, Population all, double cutoff) {
    const uint64_t cut = (uint64_t)((double)all.count * cutoff / 100);
    ToneSurvey survey = {all, range->top, 0, 0};
    uint64_t darker = range->darker.count;
    for (uint32_t level = range->first; level < range->end; level++) {
        survey.lightest = all.count - darker > cut ? level : survey.lightest;
        darker += range->counts[level];
        survey.darkest = darker > cut && level < survey.darkest ? level : survey.darkest;
    }
    return survey;
}

/* Rounded before any sum takes it, as on the host, where contraction is off. */
PORTABLE double unfused_product(double one, double other) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(one, other);
#else
    return one * other;
#endif
}

/* In proportion to the variance between the dark samples and the rest. */
PORTABLE double otsu_merit(Population dark, Population all) {
    const double dark_count = (double)dark.count, light_count = (double)(all.count - dark.count);
    if (dark.count == 0 || dark.count == all.count)
        return 0;
    const double gap = unfused_product((double)(all.sum - dark.sum), dark_count) -
                       unfused_product((double)dark.sum, light_count);
    return gap * gap / (dark_count * light_count);
}

/* The first of the range's best splits. */
PORTABLE OtsuSplit otsu_split(const LevelRange *range, Population all) {
    OtsuSplit best = {0, range->first};
    Population dark = range->darker;
    for (uint32_t level = range->first; level < range->end; level++) {
        dark = population_with(dark, level, range->counts[level]);
        const OtsuSplit split = {otsu_merit(dark, all), level};
        if (split.merit > best.merit)
            best = split;
    }
    return best;
}

/* `darker` counts the samples below `level`, and `spread` those below the lightest. Pillow divides
 * by a whole number of samples for each level. At 16 bits that number would be 0 or far off for
 * most images, so there the quotient is exact. */
PORTABLE uint32_t equalized_level(uint32_t level, uint64_t darker, uint64_t spread, uint32_t top) {
    const uint64_t step = top == UINT8_MAX ? spread / UINT8_MAX : spread;
    const uint64_t rank = top == UINT8_MAX ? darker : darker * top;
    return step == 0 ? level : (uint32_t)clamp64((int64_t)((rank + step / 2) / step), 0, top);
}

/* Pillow's doubles, whose rounding decides some levels. */
PORTABLE uint32_t stretched_level(const ToneSurvey *survey, uint32_t level, uint32_t top) {
    if (survey->lightest <= survey->darkest)
        return level;
    const double scale = (double)top / (survey->lightest - survey->darkest);
    const double stretched =
        unfused_product(level, scale) - unfused_product(survey->darkest, scale);
    return (uint32_t)clamp64((int64_t)stretched, 0, top);
}

/* `survey` is of the whole histogram. */
PORTABLE void tone_fill_table(ToneMethod method, const ToneSurvey *survey, const LevelRange *range,
                              uint8_t *table) {
    const uint32_t top = range->top;
    const uint64_t spread = survey->all.count - range->counts[survey->lightest];
    uint64_t darker = range->darker.count;
    for (uint32_t level = range->first; level < range->end; level++) {
        const uint32_t entry = method == TONE_EQUALIZE ? equalized_level(level, darker, spread, top)
                               : method == TONE_STRETCH     ? stretched_level(survey, level, top)
                               : level > survey->last_black ? top
                                                            : 0;
        darker += range->counts[level];
        if (method == TONE_COUNTS)
            ((uint32_t *)table)[level] = range->counts[level];
        else if (top == UINT8_MAX)
            table[level] = (uint8_t)entry;
        else
            ((uint16_t *)table)[level] = (uint16_t)entry;
    }
}

/* All of that in one thread. */
PORTABLE void tone_make_table(Histogram histogram, const uint32_t *counts, uint32_t bins,
                              uint8_t *table) {
    const LevelRange levels = {counts, bins - 1, 0, bins, {0, 0}};
    ToneSurvey survey = tone_survey(&levels, tone_population(&levels), histogram.cutoff);
    if (histogram.method == TONE_OTSU)
        survey.last_black = otsu_split(&levels, survey.all).last_black;
    tone_fill_table(histogram.method, &survey, &levels, table);
}
