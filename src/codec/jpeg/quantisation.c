/* The constants were fitted to photographs, for the least size at equal SSIM and Butteraugli, and
 * for a quality to score as it does with libjpeg's tables. Smooth areas then got finer steps than
 * the scores ask for, since skies show blocks first. */
#include "codec/jpeg/quantisation.h"

#include "codec/jpeg/jpeg.h"

enum {
    KNOTS = 7,
    REFERENCE_QUALITY = 80,
    /* In the last few the dead zone shrinks to plain rounding, which loses least. */
    FADING_QUALITIES = 8,
};

/* Flat tables follow libjpeg's scale more gently than its own steep ones. */
static const double SCALE_POWER = 0.77;
/* For each axis along which chroma is not halved. */
static const double FULL_CHROMA_FACTOR = 1.1;

/* For luma, and for chroma that is halved both ways. */
static const struct {
    /* Quantisers at the reference quality, by the distance of a frequency from DC. */
    double distances[KNOTS], quantisers[KNOTS];
    double calm_zone, busy_zone; /* as shares of the quantiser */
} MODELS[] = {
    {{0, 1, 2, 3.5, 5.5, 7.5, 10}, {7.2, 7.3, 9.1, 11.9, 13.2, 18.7, 20.7}, 0.5, 0.8},
    {{0, 1, 3, 6, 10, 15, 20}, {6.8, 11.1, 13.6, 19.3, 28.8, 32, 35}, 0.53, 0.53},
};

static double interpolate(const double *distances, const double *quantisers, double distance) {
    int32_t knot = 0;
    while (knot + 2 < KNOTS && distances[knot + 1] < distance)
        knot++;
    const double share = (distance - distances[knot]) / (distances[knot + 1] - distances[knot]);
    return quantisers[knot] * pow(quantisers[knot + 1] / quantisers[knot], share);
}

static void add_table(j_compress_ptr library, int32_t table, int32_t quality) {
    const bool is_full_across = table > 0 && library->comp_info[0].h_samp_factor == 1;
    const bool is_full_down = table > 0 && library->comp_info[0].v_samp_factor == 1;
    const double scale =
        pow((double)jpeg_quality_scaling(quality) / jpeg_quality_scaling(REFERENCE_QUALITY),
            SCALE_POWER) *
        pow(FULL_CHROMA_FACTOR, is_full_across + is_full_down);
    unsigned int quantisers[DCTSIZE2];
    for (int32_t index = 0; index < DCTSIZE2; index++) {
        const int32_t across = index % DCTSIZE << is_full_across;
        const int32_t down = index / DCTSIZE << is_full_down;
        const double reference =
            interpolate(MODELS[table].distances, MODELS[table].quantisers, hypot(across, down));
        quantisers[index] = (unsigned int)lround(scale * reference);
    }
    /* This clamps them to what a baseline file holds. */
    jpeg_add_quant_table(library, table, quantisers, 100, TRUE);
}

void jpeg_choose_quantisers(j_compress_ptr library, const EncodeOptions *options) {
    if (!jpeg_is_adaptive(options)) {
        jpeg_set_quality(library, options->quality, TRUE);
        return;
    }
    for (int32_t table = 0; table < (int32_t)G_N_ELEMENTS(MODELS); table++)
        add_table(library, table, options->quality);
}

DeadZone jpeg_dead_zone(const EncodeOptions *options, int32_t table) {
    const double calm = MODELS[table].calm_zone, busy = MODELS[table].busy_zone;
    const double fade = MIN(1, (100.0 - options->quality) / FADING_QUALITIES);
    const double unit = jpeg_is_adaptive(options) ? fade * DEAD_ZONE_UNIT : 0;
    return (DeadZone){DEAD_ZONE_UNIT / 2 + (uint32_t)(unit * (calm - 0.5)),
                      (uint32_t)(unit * (busy - calm) / DEAD_ZONE_FULL_CONTRAST)};
}
