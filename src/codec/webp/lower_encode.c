/* Lossy WebP encoding as a step. */
#include "codec/webp/vp8_tuning.h"
#include "codec/webp/webp.h"

enum { MAX_QUALITY = 100 };

/* Made on first use, and kept for good. */
static GBytes *shared_tables(int32_t quality) {
    static GBytes *made[MAX_QUALITY + 1];
    if (g_once_init_enter(&made[quality])) {
        Vp8Tables *tables = g_new(Vp8Tables, 1);
        vp8_tune(tables, quality);
        g_once_init_leave(&made[quality], g_bytes_new_take(tables, sizeof *tables));
    }
    return made[quality];
}

static Vp8Encoding divide_image(const Image *image) {
    /* The header's probabilities, and the coder's rounding, take less than the last 32nd. */
    const uint32_t mode_budget = VP8_MODE_PARTITION_LIMIT / 32 * 31 * 8 * VP8_BIT_COST;
    const uint32_t segment_and_skip = 3 * VP8_BIT_COST, ample = 1024 * VP8_BIT_COST;
    /* Each further partition costs five bytes. */
    const uint32_t macroblocks_per_partition = 48;

    const uint32_t across = (uint32_t)divide_up(image->width, VP8_MACROBLOCK_SIDE);
    const uint32_t down = (uint32_t)divide_up(image->height, VP8_MACROBLOCK_SIDE);
    const uint32_t allowance = MIN(mode_budget / (across * down), ample);
    const bool is_plain = allowance < 4 * segment_and_skip;
    const uint32_t partitions =
        CLAMP(across * down / macroblocks_per_partition, 1, MIN(down, VP8_MAX_TOKEN_PARTITIONS));
    return (Vp8Encoding){.across = across,
                         .down = down,
                         .token_partitions = 1u << (g_bit_storage(partitions) - 1),
                         .mode_allowance = allowance - (is_plain ? 0 : segment_and_skip),
                         .is_plain = is_plain};
}

/* More than a sharp thumbnail full of foliage takes. Larger pictures are softer. */
static size_t estimate_capacity(const Vp8Encoding *encoding, int32_t quality) {
    const size_t allowance = 8 << 10, sharp_macroblocks = 16 << 10;
    const size_t each = quality <= 50 ? 90 : quality <= 80 ? 120 : quality <= 90 ? 170 : 260;
    const size_t macroblocks = (size_t)encoding->across * encoding->down;
    return MIN(allowance + (macroblocks + MIN(macroblocks, sharp_macroblocks)) * each / 2,
               (size_t)VP8_MAX_TOKEN_PARTITIONS * VP8_TOKEN_PARTITION_LIMIT);
}

bool webp_format_lower_encode(Graph *graph, View planes, const EncodeOptions *options,
                              size_t capacity, View *stream) {
    if (options->lossless)
        return false;
    const Step step = {.primitive = PRIMITIVE_VP8_ENCODE,
                       .vp8_encoding = divide_image(&planes.image)};
    if (capacity == 0)
        capacity = estimate_capacity(&step.vp8_encoding, options->quality);
    *stream = graph_add_image(graph, SPACE_WORKSPACE, image_of_stream(capacity));
    graph_add_step(graph, &step, planes, *stream, shared_tables(options->quality));
    return true;
}
