/* The map primitive. Each stage is a loop of its own over a run of pixels, so that it vectorises.
 */
#include "cpu/lines.h"

typedef enum { LOOP_MAP } Loop;

enum { RUN_LENGTH = 512, BAND_WIDTH = 4096, BAND_PIXELS = 16 * 1024, COLOURS = 3, ALPHA = 3 };

typedef uint32_t Run[IMAGE_MAX_CHANNELS][RUN_LENGTH];

static Tiling tiling_for(const Image *image) {
    return (Tiling){BAND_WIDTH, BAND_PIXELS / CLAMP(image->width, TAPS_BLOCK, BAND_WIDTH), 1};
}

static void describe(const Step *step, StepWork *work) {
    const Map *map = &step->map;
    int32_t cycles = 3 + 8 * map->unpremultiply + 2 * map->flatten + 2 * map->premultiply;
    Pass pass = tiled_pass(&step->target, tiling_for(&step->target), LOOP_MAP, (float)cycles);
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

static void load_run(const Image *source, int32_t x, int32_t y, int32_t count, uint32_t top,
                     Run run) {
    for (int32_t channel = 0; channel < IMAGE_MAX_CHANNELS; channel++) {
        uint32_t *values = run[channel];
        if (channel == ALPHA && !image_has_alpha(source)) {
            line_fill((int32_t *)values, count, (int32_t)top);
            continue;
        }
        int32_t plane = channel == ALPHA             ? source->channels - 1
                        : source->channels < COLOURS ? 0
                                                     : channel;
        line_load(sample_address(source, plane, x, y), source->sample_bytes, (int32_t *)values,
                  count);
        if ((uint32_t)image_max_sample(source) < top) {
            for (int32_t index = 0; index < count; index++)
                values[index] = map_widen(values[index]);
        }
    }
}

static void store_run(const Image *target, int32_t x, int32_t y, int32_t count, uint32_t top,
                      Run run) {
    for (int32_t plane = 0; plane < target->channels; plane++) {
        bool is_alpha = image_has_alpha(target) && plane == target->channels - 1;
        uint32_t *values = run[is_alpha ? ALPHA : plane];
        if ((uint32_t)image_max_sample(target) < top) {
            for (int32_t index = 0; index < count; index++)
                values[index] = map_narrow(values[index]);
        }
        line_store((int32_t *)values, sample_address(target, plane, x, y), target->sample_bytes,
                   count);
    }
}

/* map_unpremultiply with a division that vectorises. A double holds the dividend exactly, and its
 * quotient is far too precise to cross an integer. */
static inline uint32_t unpremultiply(uint32_t colour, uint32_t alpha, uint32_t top) {
    int32_t divisor = (int32_t)alpha + (alpha == 0), covered = (int32_t)MIN(colour, alpha);
    return (uint32_t)(int32_t)(((double)covered * top + (divisor >> 1)) / divisor);
}

static inline void reveal_colour(const Map *map, uint32_t *restrict colour,
                                 const uint32_t *restrict alpha, int32_t count, uint32_t top) {
    if (map->unpremultiply) {
        for (int32_t x = 0; x < count; x++)
            colour[x] = unpremultiply(colour[x], alpha[x], top);
    }
    if (map->clear_hidden) {
        for (int32_t x = 0; x < count; x++)
            colour[x] = alpha[x] == 0 ? 0 : colour[x];
    }
}

/* Premultiplying after flattening changes nothing, since alpha is then `top`. */
static inline void cover_colour(const Map *map, uint32_t *restrict colour,
                                const uint32_t *restrict alpha, uint32_t background, int32_t count,
                                uint32_t top) {
    if (map->flatten) {
        for (int32_t x = 0; x < count; x++)
            colour[x] = map_flatten(colour[x], alpha[x], background, top);
    } else if (map->premultiply) {
        for (int32_t x = 0; x < count; x++)
            colour[x] = map_premultiply(colour[x], alpha[x], top);
    }
}

/* `top` must be a constant, or dividing by it does not vectorise. */
static inline void map_run(const Step *step, int32_t x, int32_t y, int32_t count, uint32_t top) {
    const Map *map = &step->map;
    _Alignas(CACHE_LINE) Run run;
    load_run(&step->source, x, y, count, top, run);
    for (int32_t colour = 0; colour < COLOURS; colour++)
        reveal_colour(map, run[colour], run[ALPHA], count, top);
    if (map->to_luma) {
        for (int32_t index = 0; index < count; index++)
            run[0][index] = run[1][index] = run[2][index] =
                map_luma(run[0][index], run[1][index], run[2][index]);
    }
    for (int32_t colour = 0; colour < COLOURS; colour++) {
        uint32_t level = map->background[colour];
        cover_colour(map, run[colour], run[ALPHA], top == UINT8_MAX ? level : map_widen(level),
                     count, top);
    }
    if (map->flatten)
        line_fill((int32_t *)run[ALPHA], count, (int32_t)top);
    store_run(&step->target, x, y, count, top, run);
}

static void map_tile(const Step *step, Tile tile) {
    bool deep = step->source.sample_bytes == 2 || step->target.sample_bytes == 2;
    for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
        for (int32_t x = tile.x; x < tile.x + tile.width; x += RUN_LENGTH) {
            int32_t count = MIN(RUN_LENGTH, tile.x + tile.width - x);
            if (deep)
                map_run(step, x, y, count, UINT16_MAX);
            else
                map_run(step, x, y, count, UINT8_MAX);
        }
    }
}

static void run_slice(const Slice *slice, Bench *bench G_GNUC_UNUSED) {
    const Image *image = &slice->step->target;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        map_tile(slice->step, tile_at(image, tiling_for(image), slice->first_unit + unit));
}

CPU_PRIMITIVE(cpu_map, describe, run_slice, "map");
