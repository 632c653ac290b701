/* The bilateral filter. A unit reads all planes of a narrow tile and its halo into cells; a row of
 * the tile then meets one neighbour at a time, which vectorises. */
#include "cpu/lines.h"

enum { TILE_WIDTH = TAPS_BLOCK, MAX_TILE_HEIGHT = 64 };

/* Between rows of cells, which hold the planes side by side. */
enum {
    PLANE_STEP = TILE_WIDTH + 2 * BILATERAL_MAX_RADIUS,
    ROW_STEP = IMAGE_MAX_CHANNELS * PLANE_STEP
};

_Static_assert((MAX_TILE_HEIGHT + 2 * BILATERAL_MAX_RADIUS) * ROW_STEP <= TILE_CELLS,
               "a tile and its halo fit the buffers");

/* For a row of a tile. */
typedef struct {
    _Alignas(CACHE_LINE) float total[TILE_WIDTH];
    float planes[IMAGE_MAX_CHANNELS][TILE_WIDTH];
} Sums;

static float pixel_work(const Step *step) {
    const int32_t side = 2 * step->bilateral.radius + 1;
    return (float)(side * (side + 2)) * (1.2f + 0.3f * (float)step->source.channels);
}

static Tiling tiling_for(const Step *step) {
    return (Tiling){TILE_WIDTH, rows_for_unit(TILE_WIDTH, pixel_work(step), MAX_TILE_HEIGHT), 1};
}

static void describe(const Step *step, StepWork *work) {
    Pass pass = blocked_pass(&step->target, tiling_for(step), 0, pixel_work(step));
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

static void read_tile(const Step *step, Tile tile, Buffers *buffers) {
    const Image *image = &step->source;
    const int32_t radius = step->bilateral.radius;
    for (int32_t plane = 0; plane < image->channels; plane++) {
        bool is_alpha = image_has_alpha(image) && plane == image->channels - 1;
        Border border = step->bilateral.border;
        Span span = span_new(image, plane, tile.x - radius, TILE_WIDTH + 2 * radius,
                             is_alpha ? border_for_alpha(border) : border, buffers);
        for (int32_t row = 0; row < tile.height + 2 * radius; row++)
            span_read(&span, tile.y - radius + row,
                      &buffers->cells[row * ROW_STEP + plane * PLANE_STEP]);
    }
}

static void find_distances(const Step *step, const int32_t *centres, const int32_t *neighbours,
                           float *restrict distances) {
    int32_t sums[TILE_WIDTH];
    for (int32_t x = 0; x < TILE_WIDTH; x++)
        sums[x] = abs(neighbours[x] - centres[x]);
    for (int32_t plane = 1; plane < step->source.channels; plane++) {
        centres += PLANE_STEP;
        neighbours += PLANE_STEP;
        for (int32_t x = 0; x < TILE_WIDTH; x++)
            sums[x] += abs(neighbours[x] - centres[x]);
    }
    for (int32_t x = 0; x < TILE_WIDTH; x++)
        distances[x] = MIN((float)sums[x], step->bilateral.farthest);
}

static int32_t base_of(const Step *step, int32_t centre) {
    return step->source.type == SAMPLE_U8 ? 0 : centre;
}

static void add_neighbours(const Step *step, const int32_t *centres, const int32_t *neighbours,
                           float nearness, Sums *restrict parts) {
    float distances[TILE_WIDTH], weights[TILE_WIDTH];
    find_distances(step, centres, neighbours, distances);
    for (int32_t x = 0; x < TILE_WIDTH; x++) {
        weights[x] =
            bilateral_product(bilateral_likeness(distances[x], step->bilateral.falloff), nearness);
        parts->total[x] += weights[x];
    }
    for (int32_t plane = 0; plane < step->source.channels; plane++) {
        for (int32_t x = 0; x < TILE_WIDTH; x++) {
            float term = (float)(neighbours[x] - base_of(step, centres[x]));
            parts->planes[plane][x] = fmaf(weights[x], term, parts->planes[plane][x]);
        }
        centres += PLANE_STEP;
        neighbours += PLANE_STEP;
    }
}

static void add_part(float weight, const float *part, float *restrict sum) {
    for (int32_t x = 0; x < TILE_WIDTH; x++)
        sum[x] = fmaf(weight, part[x], sum[x]);
}

/* Floats are added in the order of the upright picture's columns, however it lies. */
static ptrdiff_t step_down(const Step *step) {
    return step->sideways ? 1 : ROW_STEP;
}

static ptrdiff_t step_across(const Step *step) {
    return step->sideways ? ROW_STEP : 1;
}

static void add_column(const Step *step, const int32_t *centres, const int32_t *column,
                       float weight, Sums *sums) {
    const float *nearness = step->table;
    Sums parts = {0};
    for (int32_t row = 0; row <= 2 * step->bilateral.radius; row++)
        add_neighbours(step, centres, column + row * step_down(step), nearness[row], &parts);
    add_part(weight, parts.total, sums->total);
    for (int32_t plane = 0; plane < step->source.channels; plane++)
        add_part(weight, parts.planes[plane], sums->planes[plane]);
}

static void filter_row(const Step *step, Tile tile, int32_t row, Buffers *buffers) {
    const float *nearness = step->table;
    const int32_t radius = step->bilateral.radius, channels = step->source.channels;
    const int32_t *corners = &buffers->cells[row * ROW_STEP];
    const int32_t *centres = corners + radius * ROW_STEP + radius;
    Sums sums = {0};
    for (int32_t column = 0; column <= 2 * radius; column++)
        add_column(step, centres, corners + column * step_across(step), nearness[column], &sums);
    for (tile.plane = 0; tile.plane < channels; tile.plane++, centres += PLANE_STEP) {
        for (int32_t x = 0; x < TILE_WIDTH; x++)
            buffers->results[x] = bilateral_finish((float)base_of(step, centres[x]),
                                                   sums.planes[tile.plane][x], sums.total[x]);
        tile_store_row(&step->target, tile, row, buffers->results);
    }
}

static void run(const Slice *slice, Buffers *buffers) {
    const Step *step = slice->step;
    Tiling tiling = tiling_for(step);
    for (uint32_t unit = 0; unit < slice->unit_count; unit++) {
        Tile tile = tile_at(&step->target, tiling, slice->first_unit + unit);
        read_tile(step, tile, buffers);
        for (int32_t row = 0; row < tile.height; row++)
            filter_row(step, tile, row, buffers);
    }
}

CPU_PRIMITIVE(cpu_bilateral, describe, run, "bilateral");
