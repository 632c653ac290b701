#include "codec/avif/av1_tuning.h"

#include "codec/avif/av1_tables.h"

#include <glib.h>
#include <math.h>

/* These were fitted to SSIM and Butteraugli together, on photographs. */

/* An error shows less among contrast. A block's importance is a falling power of its variance, and
 * a superblock's step is a falling power of its importance. */
enum { USUAL_IMPORTANCE = 1024, LEAST_IMPORTANCE = 200, PATCH_SAMPLES = 16 };
static const double USUAL_VARIANCE = 60, NOISE_VARIANCE = 40, MASKING_POWER = 0.55,
                    STEP_POWER = 0.6;

/* At the usual importance, an error of one step is worth this many bits. */
static const double BITS_PER_STEP = 18, CHROMA_WEIGHT = 1.4;
static const double DEBLOCKING_PER_STEP = 0.05, PRIMARY_CDEF_PER_STEP = 0.018,
                    SECONDARY_CDEF_PER_STEP = 0.016;
enum { CHROMA_SHARPENING = 3 };

/* Small blocks are charged a little more than they cost, since they take far longer. */
static const Av1Prices FIXED_PRICES = {.ranking_weight = 40,
                                       .level_bits = 1.3f,
                                       .type_bits = 1.7f,
                                       .adst_bits = 0.2f,
                                       .cfl_bits = 3,
                                       .block_bits = {0, 9, 4, 4},
                                       .guess_rounding = 0.4f};

/* Distributions */

/* A run of distributions, each in `words` words. */
static void to_coder_form(uint16_t *cdfs, size_t bytes, size_t words) {
    for (uint16_t *cdf = cdfs; cdf < cdfs + bytes / sizeof *cdfs; cdf += words) {
        size_t count = 1;
        while (cdf[count - 1] > 0)
            count++;
        for (size_t symbol = count - 1; symbol > 0; symbol--)
            cdf[symbol] = (uint16_t)(AV1_CERTAIN - cdf[symbol - 1]);
        cdf[0] = (uint16_t)(count << 8);
    }
}

#define TO_CODER_FORM(member, Cdf)                                                                 \
    to_coder_form((uint16_t *)(member), sizeof(member), sizeof(Cdf) / sizeof(uint16_t))

static void set_distributions(Av1Cdfs *cdfs, int32_t quantiser) {
    Av1ModeCdfs *modes = &cdfs->modes;
    Av1LevelCdfs *levels = &cdfs->levels;
    *modes = AV1_DEFAULT_MODE_CDFS;
    *levels = AV1_DEFAULT_LEVEL_CDFS[(quantiser > 20) + (quantiser > 60) + (quantiser > 120)];
    TO_CODER_FORM(modes->luma_mode, Av1Cdf16);
    TO_CODER_FORM(modes->chroma_mode, Av1Cdf16);
    TO_CODER_FORM(modes->partition, Av1Cdf16);
    TO_CODER_FORM(modes->cfl_alpha, Av1Cdf16);
    TO_CODER_FORM(modes->cfl_signs, Av1Cdf8);
    TO_CODER_FORM(modes->angle_delta, Av1Cdf8);
    TO_CODER_FORM(modes->transform_type, Av1Cdf8);
    TO_CODER_FORM(modes->skip, Av1Cdf4);
    TO_CODER_FORM(modes->delta_q, Av1Cdf4);
    TO_CODER_FORM(modes->is_patch_empty, Av1Cdf4);
    TO_CODER_FORM(levels->end_class, Av1Cdf16);
    TO_CODER_FORM(levels->is_empty, Av1Cdf4);
    TO_CODER_FORM(levels->end_extra, Av1Cdf4);
    TO_CODER_FORM(levels->last_level, Av1Cdf4);
    TO_CODER_FORM(levels->level, Av1Cdf4);
    TO_CODER_FORM(levels->range, Av1Cdf4);
    TO_CODER_FORM(levels->dc_sign, Av1Cdf4);
}

/* Prices */

static int32_t symbol_count(const uint16_t *cdf) {
    return cdf[0] >> 8;
}

static double bits_of(const uint16_t *cdf, int32_t symbol) {
    const int32_t upper = symbol > 0 ? cdf[symbol] : AV1_CERTAIN;
    const int32_t lower = symbol + 1 < symbol_count(cdf) ? cdf[symbol + 1] : 0;
    return log2((double)AV1_CERTAIN / MAX(upper - lower, 1));
}

static uint8_t price_of(double bits) {
    return (uint8_t)MIN(lround(bits * AV1_PRICE_OF_A_BIT), UINT8_MAX);
}

static void price_symbols(uint8_t *prices, const uint16_t *cdf) {
    for (int32_t symbol = 0; symbol < symbol_count(cdf); symbol++)
        prices[symbol] = price_of(bits_of(cdf, symbol));
}

static void price_levels(Av1LevelPrices *prices, const Av1LevelCdfs *cdfs, size_t size,
                         size_t kind) {
    for (size_t context = 0; context < AV1_LEVEL_CONTEXTS; context++)
        price_symbols(prices->level[context], cdfs->level[size][kind][context]);
    for (size_t context = 0; context < AV1_RANGE_CONTEXTS; context++)
        price_symbols(prices->range[context], cdfs->range[size][kind][context]);
    for (size_t context = 0; context < G_N_ELEMENTS(prices->last_level); context++)
        price_symbols(prices->last_level[context], cdfs->last_level[size][kind][context]);
    /* Chroma is taken to have one neighbour with levels. */
    const uint16_t *is_empty = cdfs->is_empty[size][2 * kind], *ends = cdfs->end_class[size][kind];
    prices->is_empty = price_of(bits_of(is_empty, true));
    for (int32_t end = 0; end < symbol_count(ends); end++)
        prices->end_class[end] =
            price_of(bits_of(is_empty, false) + bits_of(ends, end) + MAX(end - 1, 0));
}

static void set_prices(Av1Prices *prices, const Av1Cdfs *cdfs) {
    enum { CONTEXTS = G_N_ELEMENTS(prices->luma_modes) };
    for (size_t set = 0; set < (size_t)AV1_SIZES * AV1_PLANE_KINDS; set++)
        price_levels(&prices->levels[set / 2][set % 2], &cdfs->levels, set / 2, set % 2);
    for (size_t pair = 0; pair < (size_t)CONTEXTS * CONTEXTS; pair++)
        price_symbols(prices->luma_modes[pair / CONTEXTS][pair % CONTEXTS],
                      cdfs->modes.luma_mode[pair / CONTEXTS][pair % CONTEXTS]);
    for (size_t mode = 0; mode < AV1_LUMA_MODES; mode++)
        price_symbols(prices->chroma_modes[mode], cdfs->modes.chroma_mode[mode]);
}

/* Squares */

/* Returns the rest of `halves`. */
static const uint8_t *unfold_matrix(uint8_t *matrix, const uint8_t *halves, int32_t side) {
    for (int32_t row = 0; row < side; row++) {
        for (int32_t column = 0; column <= row; column++)
            matrix[row * side + column] = matrix[column * side + row] = *halves++;
    }
    return halves;
}

/* The zigzag of section 9.2. */
static void set_scan(uint16_t *scan, int32_t side) {
    for (int32_t diagonal = 0; diagonal < 2 * side - 1; diagonal++) {
        for (int32_t along = MAX(diagonal - side + 1, 0); along <= MIN(diagonal, side - 1);
             along++) {
            const int32_t row = diagonal % 2 ? along : diagonal - along;
            *scan++ = (uint16_t)(row << 8 | (diagonal - row));
        }
    }
}

static void set_squares(Av1Tables *tables) {
    const uint8_t *halves[] = {AV1_QUANTISER_MATRICES[0], AV1_QUANTISER_MATRICES[1]};
    for (int32_t size = AV1_LEAST_TRANSFORM; size <= AV1_MAX_SIZE; size++) {
        set_scan(tables->scans + av1_square_start(size), 1 << size);
        for (size_t kind = 0; kind < AV1_PLANE_KINDS; kind++)
            halves[kind] = unfold_matrix(tables->matrices[kind] + av1_square_start(size),
                                         halves[kind], 1 << size);
    }
}

/* Quantisers */

/* Among `first` and those a multiple of `stride` above it. */
static int32_t nearest_quantiser(double step, int32_t first, int32_t stride) {
    int32_t index = first;
    while (index + stride < AV1_QUANTISERS &&
           AV1_AC_STEPS[index] + AV1_AC_STEPS[index + stride] < 2 * step)
        index += stride;
    return index;
}

/* That of libavif's scale. With it, the scores are those of libaom's fastest search. */
static int32_t usual_quantiser(int32_t quality) {
    return (100 - quality) * (AV1_QUANTISERS - 1) / 100;
}

Av1Settings av1_settings(int32_t quality) {
    const int32_t quantiser = usual_quantiser(quality);
    const double step = AV1_AC_STEPS[quantiser];
    return (Av1Settings){.base_quantiser = quantiser,
                         .deblocking = (int32_t)MIN(step * DEBLOCKING_PER_STEP, 63),
                         .primary_cdef = (int32_t)MIN(step * PRIMARY_CDEF_PER_STEP, 15),
                         .secondary_cdef = (int32_t)MIN(step * SECONDARY_CDEF_PER_STEP, 3)};
}

static double value_of_octave_step(int32_t step) {
    return ldexp(8.5 + step % 8, step / 8) - 8.5;
}

static void set_quantisers(Av1Tables *tables, double step) {
    enum { STRIDE = 1 << AV1_QUANTISER_SHIFT };
    for (int32_t at = 0; at < AV1_OCTAVE_STEPS; at++) {
        const double value = value_of_octave_step(at);
        const double contrast =
            (value / PATCH_SAMPLES + NOISE_VARIANCE) / (USUAL_VARIANCE + NOISE_VARIANCE);
        tables->importances[at] =
            (uint16_t)MAX(USUAL_IMPORTANCE * pow(contrast, -MASKING_POWER), LEAST_IMPORTANCE);
        const int32_t index =
            nearest_quantiser(step * pow(MAX(value, 1) / USUAL_IMPORTANCE, -STEP_POWER),
                              (tables->base_quantiser - 1) % STRIDE + 1, STRIDE);
        tables->quantisers[at] =
            (Av1Quantiser){(uint16_t)index, {AV1_DC_STEPS[index], AV1_AC_STEPS[index]}};
    }
}

void av1_tune(Av1Tables *tables, int32_t quality) {
    *tables = (Av1Tables){.prices = FIXED_PRICES,
                          .base_quantiser = usual_quantiser(quality),
                          .chroma_sharpening = CHROMA_SHARPENING};
    /* Steps are in eighths. */
    const double step = AV1_AC_STEPS[tables->base_quantiser];
    const double weight = BITS_PER_STEP / USUAL_IMPORTANCE / pow(step / 8, 2);
    tables->prices.error_weights[0] = (float)weight;
    tables->prices.error_weights[1] = (float)(weight * CHROMA_WEIGHT);
    memcpy(tables->prices.smooth_weights, AV1_SMOOTH_WEIGHTS, sizeof AV1_SMOOTH_WEIGHTS);
    memcpy(tables->prices.slopes, AV1_SLOPES, sizeof AV1_SLOPES);
    set_distributions(&tables->cdfs[AV1_COLOUR], tables->base_quantiser);
    set_distributions(&tables->cdfs[AV1_ALPHA], 0);
    set_prices(&tables->prices, &tables->cdfs[AV1_COLOUR]);
    set_squares(tables);
    set_quantisers(tables, step);
}
