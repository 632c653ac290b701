#include "codec/avif/lower_encode.h"

#include "codec/avif/av1_frame.h"
#include "codec/avif/av1_tuning.h"

/* libaom is lossless from this quality, and writes smaller files from this effort. */
enum { LOSSLESS_QUALITY = 100, FIRST_EFFORT_OF_THE_CPU = 3 };
/* So that every count of symbols fits 32 bits. */
enum { MAX_PIXELS = 1 << 27 };

/* Made on first use, and kept for good. */
static GBytes *shared_tables(int32_t quality) {
    static GBytes *made[LOSSLESS_QUALITY];
    if (g_once_init_enter(&made[quality])) {
        Av1Tables *tables = g_new(Av1Tables, 1);
        av1_tune(tables, quality);
        g_once_init_leave(&made[quality], g_bytes_new_take(tables, sizeof *tables));
    }
    return made[quality];
}

/* More than a sharp thumbnail full of foliage takes. Larger pictures are softer. */
static size_t estimate_capacity(const Av1Encoding *encoding) {
    const size_t allowance = 8 << 10, sharp_cells = 64 << 10;
    const int32_t quality = encoding->quality;
    const size_t each = quality <= 50 ? 18 : quality <= 70 ? 28 : quality <= 85 ? 42 : 64;
    const size_t cells = (size_t)encoding->columns * (size_t)encoding->rows;
    return allowance + (cells + MIN(cells, sharp_cells)) * each / (av1_profile(encoding) ? 1 : 2);
}

static bool suits_the_gpu(const Image *image, const EncodeOptions *options) {
    return !options->lossless && options->quality < LOSSLESS_QUALITY &&
           options->effort < FIRST_EFFORT_OF_THE_CPU && !image_has_alpha(image) &&
           (image->channels == 1 || options->subsampling != SUBSAMPLING_422) &&
           (int64_t)image->width * image->height <= MAX_PIXELS;
}

bool avif_format_lower_encode(Graph *graph, View planes, const EncodeOptions *options,
                              size_t capacity, View *stream) {
    if (!suits_the_gpu(&planes.image, options))
        return false;
    /* libaom spends its second effort partly on a better picture. */
    const int32_t quality =
        MIN(options->quality + (options->effort > 1 ? 2 : 0), LOSSLESS_QUALITY - 1);
    Step step = {.primitive = PRIMITIVE_AV1_ENCODE,
                 .av1_encoding = {.width = planes.image.width,
                                  .height = planes.image.height,
                                  .planes = planes.image.channels,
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
