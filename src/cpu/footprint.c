/* The extreme under a shape, at a cost that grows with its radius and not its area. A window holds
 * the extremes of columns. They grow taller row by row, and each column of the shape takes its
 * share when they have its height. The least is found as the greatest of the negated samples. */
#include "cpu/primitive.h"
#include "kernels/floats/runs.h"

#include <string.h>

static_assert((int)FOOTPRINT_STRIP <= (int)WINDOW_HALO, "a window holds a strip");
static_assert((TILE_HEIGHT & (TILE_HEIGHT - 1)) == 0, "a mask finds a row in a ring");

typedef struct {
    RUN_ALIGNED float columns[TILE_HEIGHT * WINDOW_WIDTH];
    /* Rings of the rows at the columns' two ends, so that each row is converted once. */
    RUN_ALIGNED float above[TILE_HEIGHT * WINDOW_WIDTH], below[TILE_HEIGHT * WINDOW_WIDTH];
    float extremes[TILE_HEIGHT][TILE_WIDTH];
} Room;

static int32_t count_operations(const Footprint *footprint) {
    return OPERATIONS_FOR_MEMORY + 4 * footprint->strip_rows + 8 * (2 * footprint->radius + 1);
}

static Tiling tiling_of(const Step *step) {
    return tiling_by_cost(count_operations(&step->footprint), step->target.channels);
}

static void describe(const Step *step, StepWork *work) {
    add_tiled_pass(work, 0, &step->target, tiling_of(step), count_operations(&step->footprint));
}

static inline void keep_greater(float *__restrict extremes, const float *__restrict run) {
    EACH_LANE (lane) {
        const float kept = extremes[lane], other = run[lane];
        extremes[lane] = (other > kept) | (kept != kept) ? other : kept;
    }
}

static inline float *ring_row(float *ring, int32_t y) {
    return ring + window_place(0, y & (TILE_HEIGHT - 1));
}

static inline void fetch_row(float *ring, const Image *source, Tile area, int32_t y, Border border,
                             float scale) {
    const Tile row = {area.plane, area.x, area.y + y, area.width, 1};
    window_fill(ring_row(ring, y), source, row, border, scale);
}

/* Takes in the rows that lie `reach` above and below, after all the nearer ones. */
static inline void grow_columns(const Image *source, Tile area, Border border, float scale,
                                int32_t reach, Room *room) {
    if (reach == 0) {
        window_fill(room->columns, source, area, border, scale);
        const size_t bytes = (size_t)window_place(0, area.height) * sizeof(float);
        memcpy(room->above, room->columns, bytes);
        memcpy(room->below, room->columns, bytes);
        return;
    }
    fetch_row(room->above, source, area, -reach, border, scale);
    fetch_row(room->below, source, area, area.height - 1 + reach, border, scale);
    EACH_RUN (x, y, area.width, area.height) {
        float *extremes = room->columns + window_place(x, y);
        keep_greater(extremes, ring_row(room->above, y - reach) + x);
        keep_greater(extremes, ring_row(room->below, y + reach) + x);
    }
}

static inline int32_t column_height(const Step *step, int32_t offset) {
    return footprint_reaches(&step->footprint, step->table)[offset];
}

/* The shape's columns from `left` on, as far as a window holds them, from the outermost in. */
static inline void take_strip(const Step *step, Tile tile, int32_t left, float scale, Room *room) {
    const Image source = step->source;
    const Footprint footprint = step->footprint;
    const Border border = plane_border(footprint.borders, tile.plane, source.channels);
    int32_t low = -lesser(-left, footprint.radius);
    int32_t high = lesser(left + FOOTPRINT_STRIP, footprint.radius);
    const Tile area = {tile.plane, tile.x + left, tile.y, tile.width + high - left, tile.height};
    for (int32_t grown = -1; low <= high;) {
        const int32_t height = lesser(column_height(step, low), column_height(step, high));
        while (grown < height)
            grow_columns(&source, area, border, scale, ++grown, room);
        const int32_t first = low, last = high;
        while (low <= high && column_height(step, low) == height)
            low++;
        while (low <= high && column_height(step, high) == height)
            high--;
        EACH_RUN (x, y, tile.width, tile.height) {
            float *kept = AS_RUN(float, &room->extremes[y][x]);
            float extremes[RUN];
            run_copy(extremes, kept);
            for (int32_t offset = first; offset < low; offset++)
                keep_greater(extremes, room->columns + window_place(x + offset - left, y));
            for (int32_t offset = last; offset > high; offset--)
                keep_greater(extremes, room->columns + window_place(x + offset - left, y));
            run_copy(kept, extremes);
        }
    }
}

static inline void filter_tile(const Step *step, Tile tile, Room *room) {
    const float sign = step->footprint.largest ? 1 : -1;
    const int32_t radius = step->footprint.radius;
    EACH_RUN (x, y, tile.width, tile.height)
        run_fill(&room->extremes[y][x], NAN);
    int32_t left = -align_to_run(radius);
    do
        take_strip(step, tile, left, sign * unit_scale(step->source.type), room);
    while ((left += FOOTPRINT_STRIP) < radius);
    EACH_RUN (x, y, tile.width, tile.height) {
        float *extremes = &room->extremes[y][x];
        EACH_LANE (lane)
            extremes[lane] = sign * extremes[lane] + 0.0f;
        run_store(&step->target, tile.plane, tile.x + x, tile.y + y, extremes);
    }
}

static void run(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    const Step *step = slice->step;
    Room room;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        filter_tile(step, tile_at(&step->target, tiling_of(step), slice->first_unit + unit), &room);
}

CPU_PRIMITIVE(cpu_footprint, describe, run, "footprint");
