#include "codec/avif/lower_encode.h"

#include "codec/avif/av1_tiles.h"
#include "codec/avif/av1_tuning.h"

/* libaom writes smaller files from this effort. */
enum { FIRST_EFFORT_OF_THE_CPU = 3 };
/* Noise takes under 24 symbols for each, so that every count fits 32 bits. */
enum { MAX_SAMPLES = UINT32_MAX / 24 };

/* Made on first use, and kept for good. */
static GBytes *shared_tables(int32_t quality) {
    static GBytes *made[AV1_LOSSLESS_QUALITY];
    if (g_once_init_enter(&made[quality])) {
        Av1Tables *tables = g_new(Av1Tables, 1);
        av1_tune(tables, quality);
        g_once_init_leave(&made[quality], g_bytes_new_take(tables, sizeof *tables));
    }
    return made[quality];
}

/* More than a sharp thumbnail full of foliage takes. Larger pictures are softer. */
static size_t estimate_capacity(const Av1Encoding *encoding) {
    const size_t allowance = 8 << 10, sharp_cells = 64 << 10, each_of_alpha = 16;
    const int32_t quality = encoding->quality;
    const size_t each = quality <= 50 ? 18 : quality <= 70 ? 28 : quality <= 85 ? 42 : 64;
    const size_t cells = (size_t)encoding->columns * (size_t)encoding->rows;
    const size_t alpha = encoding->frames > 1 ? cells * each_of_alpha : 0;
    return allowance + alpha +
           (cells + MIN(cells, sharp_cells)) * each / (av1_profile(encoding) ? 1 : 2);
}

static bool suits_the_gpu(const Image *image, const EncodeOptions *options) {
    const int64_t halves_in_pixel =
        2 * image->channels -
        (image->channels >= 3 && options->subsampling == SUBSAMPLING_420 ? 3 : 0);
    return !options->lossless && options->quality < AV1_LOSSLESS_QUALITY &&
           options->effort < FIRST_EFFORT_OF_THE_CPU &&
           (image->channels < 3 || options->subsampling != SUBSAMPLING_422) &&
           (int64_t)image->width * image->height * halves_in_pixel <= 2 * MAX_SAMPLES;
}

bool avif_format_lower_encode(Graph *graph, View planes, const EncodeOptions *options,
                              size_t capacity, View *stream) {
    if (!suits_the_gpu(&planes.image, options))
        return false;
    /* libaom spends its second effort partly on a better picture. */
    const int32_t quality =
        MIN(options->quality + (options->effort > 1 ? 2 : 0), AV1_LOSSLESS_QUALITY - 1);
    const int32_t has_alpha = image_has_alpha(&planes.image);
    Step step = {.primitive = PRIMITIVE_AV1_ENCODE,
                 .av1_encoding = {.width = planes.image.width,
                                  .height = planes.image.height,
                                  .frames = 1 + has_alpha,
                                  .planes = planes.image.channels - has_alpha,
                                  .chroma_shift = options->subsampling != SUBSAMPLING_444,
                                  .quality = quality,
                                  .declines_graphics = true}};
    av1_divide_frame(&step.av1_encoding);
    if (capacity == 0)
        capacity = estimate_capacity(&step.av1_encoding);
    *stream = graph_add_image(graph, SPACE_WORKSPACE,
                              image_of_stream(MAX(capacity, sizeof(Av1Encoding))));
    graph_add_step(graph, &step, planes, *stream, shared_tables(quality));
    return true;
}
