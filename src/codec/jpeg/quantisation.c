/* The constants were fitted to photographs, for the least size at equal SSIM and Butteraugli, and
 * for a quality to score as it does with libjpeg's tables. */
#include "codec/jpeg/quantisation.h"

#include "codec/jpeg/jpeg.h"

enum { KNOTS = 7, REFERENCE_QUALITY = 80, MAX_BASELINE_QUANTISER = 255 };

/* Quantisers at the reference quality, by the distance of a frequency from DC. Those between the
 * knots are interpolated. */
typedef struct {
    double distances[KNOTS], quantisers[KNOTS];
    double power; /* of libjpeg's scale, by which they follow the quality */
} Curve;

static const Curve LUMA = {{0, 1, 2, 3.5, 5.5, 7.5, 10}, {8, 8, 10, 12, 13, 20, 22}, 0.75};
static const Curve CHROMA = {{0, 1, 3, 6, 10, 15, 20}, {7, 10, 13, 17, 20, 25, 30}, 0.75};

static double interpolate(const Curve *curve, double distance) {
    int32_t knot = 0;
    while (knot + 2 < KNOTS && curve->distances[knot + 1] < distance)
        knot++;
    const double *distances = curve->distances + knot, *quantisers = curve->quantisers + knot;
    const double share = (distance - distances[0]) / (distances[1] - distances[0]);
    return quantisers[0] * pow(quantisers[1] / quantisers[0], share);
}

static void add_table(j_compress_ptr library, int32_t component, int32_t quality) {
    const Curve *curve = component == 0 ? &LUMA : &CHROMA;
    const double scale =
        (double)jpeg_quality_scaling(quality) / jpeg_quality_scaling(REFERENCE_QUALITY);
    unsigned int table[DCTSIZE2];
    for (int32_t index = 0; index < DCTSIZE2; index++) {
        const int32_t across = index % DCTSIZE, down = index / DCTSIZE;
        const double quantiser = interpolate(curve, hypot(across, down)) * pow(scale, curve->power);
        table[index] = (unsigned int)clamp64(lround(quantiser), 1, MAX_BASELINE_QUANTISER);
    }
    jpeg_add_quant_table(library, component, table, 100, TRUE);
    library->comp_info[component].quant_tbl_no = component;
}

void jpeg_choose_quantisers(j_compress_ptr library, const EncodeOptions *options) {
    jpeg_set_quality(library, options->quality, TRUE);
    for (int32_t component = 0; jpeg_is_adaptive(options) && component < library->num_components;
         component++)
        add_table(library, component, options->quality);
}

DeadZone jpeg_dead_zone(const EncodeOptions *options, int32_t component) {
    /* From here the zone shrinks to plain rounding, so that quality 100 loses nothing more. */
    enum { FADING_QUALITIES = 8 };
    const double least = component == 0 ? 0.59 : 0.6, most = component == 0 ? 0.79 : least;
    const double strength =
        jpeg_is_adaptive(options) ? MIN(1, (100.0 - options->quality) / FADING_QUALITIES) : 0;
    return (DeadZone){
        (uint32_t)(DEAD_ZONE_UNIT * (0.5 + strength * (least - 0.5))),
        (uint32_t)(DEAD_ZONE_UNIT * strength * (most - least) / DEAD_ZONE_FULL_CONTRAST)};
}
