/* ThumbHash: the means and a triangle of cosine terms of lightness, two opponent colours and alpha.
 * Its fields are packed from the lowest bit up. */
#include "measure/cosines.h"

enum { LIGHTNESS, YELLOW_BLUE, RED_GREEN, ALPHA, CHANNEL_COUNT };
enum { MAX_BYTES = 32, LEAST_TERMS = 3, ALPHA_TERMS = 5 };

typedef struct {
    double mean, largest;
    int32_t count;
    double terms[COSINES_MAX * COSINES_MAX];
} Channel;

typedef struct {
    uint8_t bytes[MAX_BYTES];
    int32_t bits;
} Packer;

static void lower(Subject *subject, View *readings) {
    readings[0] = subject_miniature(subject);
}

static void put_bits(Packer *packer, int32_t value, int32_t bits) {
    for (int32_t bit = 0; bit < bits; bit++, packer->bits++)
        packer->bytes[packer->bits / 8] |= (uint8_t)((value >> bit & 1) << packer->bits % 8);
}

/* `share` runs from 0 to 1. */
static void put_share(Packer *packer, double share, int32_t bits) {
    const int32_t top = (1 << bits) - 1;
    put_bits(packer, clamp32((int32_t)lround(share * top), 0, top), bits);
}

/* Weighed by alpha. Returns whether any pixel is less than opaque. */
static bool find_mean_colour(const Image *miniature, double mean[3]) {
    int64_t sums[3] = {0}, coverage = 0;
    for (int32_t y = 0; y < miniature->height; y++) {
        for (int32_t x = 0; x < miniature->width; x++) {
            const int64_t alpha = image_row(miniature, ALPHA, y)[x];
            coverage += alpha;
            for (int32_t colour = 0; colour < 3; colour++)
                sums[colour] += alpha * image_row(miniature, colour, y)[x];
        }
    }
    for (int32_t colour = 0; colour < 3; colour++)
        mean[colour] = (double)sums[colour] / (double)MAX(coverage, 1);
    return coverage < (int64_t)UINT8_MAX * miniature->width * miniature->height;
}

/* The picture lies on its own mean colour. */
static void fill_plane(const Image *miniature, const double mean[3], int32_t channel,
                       SmallPlane *plane) {
    static const double WEIGHTS[CHANNEL_COUNT][3] = {
        {1 / 3.0, 1 / 3.0, 1 / 3.0}, {0.5, 0.5, -1}, {1, -1, 0}};
    const double *weights = WEIGHTS[channel];
    const double behind = weights[0] * mean[0] + weights[1] * mean[1] + weights[2] * mean[2];
    plane->width = miniature->width;
    plane->height = miniature->height;
    for (int32_t y = 0; y < plane->height; y++) {
        for (int32_t x = 0; x < plane->width; x++) {
            const double alpha = image_row(miniature, ALPHA, y)[x] / 255.0;
            double own = 0;
            for (int32_t colour = 0; colour < 3; colour++)
                own += weights[colour] * image_row(miniature, colour, y)[x];
            plane->samples[y * plane->width + x] =
                channel == ALPHA ? alpha : (behind + alpha * (own - behind)) / 255;
        }
    }
}

static Channel transform(const SmallPlane *plane, int32_t across, int32_t down) {
    const Cosines cosines = cosines_of(plane, 0.5);
    Channel channel = {.mean = cosines.terms[0][0]};
    for (int32_t j = 0; j < down; j++) {
        for (int32_t i = j == 0; i * down < across * (down - j); i++) {
            channel.terms[channel.count++] = cosines.terms[j][i];
            channel.largest = MAX(channel.largest, fabs(cosines.terms[j][i]));
        }
    }
    return channel;
}

static json_t *conclude(const Measuring *measuring G_GNUC_UNUSED, const Image *miniature) {
    double mean[3];
    const bool has_alpha = find_mean_colour(miniature, mean),
               is_wide = miniature->width > miniature->height;
    const int32_t most = has_alpha ? 5 : 7, count = has_alpha ? CHANNEL_COUNT : ALPHA;
    const double aspect =
        (double)MIN(miniature->width, miniature->height) / MAX(miniature->width, miniature->height);
    const int32_t fewest = MAX((int32_t)lround(most * aspect), 1),
                  short_terms = MAX(fewest, LEAST_TERMS);
    g_autofree SmallPlane *plane = g_new(SmallPlane, 1);
    Channel channels[CHANNEL_COUNT];
    for (int32_t index = 0; index < count; index++) {
        const int32_t terms = index == ALPHA ? ALPHA_TERMS : LEAST_TERMS;
        fill_plane(miniature, mean, index, plane);
        channels[index] = index == LIGHTNESS ? transform(plane, is_wide ? most : short_terms,
                                                         is_wide ? short_terms : most)
                                             : transform(plane, terms, terms);
    }
    Packer packer = {0};
    put_share(&packer, channels[LIGHTNESS].mean, 6);
    put_share(&packer, (channels[YELLOW_BLUE].mean + 1) / 2, 6);
    put_share(&packer, (channels[RED_GREEN].mean + 1) / 2, 6);
    put_share(&packer, channels[LIGHTNESS].largest, 5);
    put_bits(&packer, has_alpha, 1);
    put_bits(&packer, fewest, 3);
    put_share(&packer, channels[YELLOW_BLUE].largest, 6);
    put_share(&packer, channels[RED_GREEN].largest, 6);
    put_bits(&packer, is_wide, 1);
    if (has_alpha) {
        put_share(&packer, channels[ALPHA].mean, 4);
        put_share(&packer, channels[ALPHA].largest, 4);
    }
    for (const Channel *channel = channels; channel < channels + count; channel++) {
        for (int32_t index = 0; index < channel->count; index++)
            put_share(&packer,
                      channel->largest > 0 ? (channel->terms[index] / channel->largest + 1) / 2 : 0,
                      4);
    }
    g_autofree char *text = g_base64_encode(packer.bytes, (size_t)divide_up(packer.bits, 8));
    return json_string(text);
}

const Measure MEASURE_THUMBHASH = {"thumbhash", lower, conclude};
