/* The extreme under a shape, at a cost that grows with its radius and not its area. A window holds
 * the extremes of columns. They grow taller row by row, and each column of the shape takes its
 * share when they have its height. The least is found as the greatest of the negated samples. */
#include "cpu/primitive.h"
#include "kernels/floats/runs.h"

static_assert((int)FOOTPRINT_STRIP <= (int)WINDOW_HALO, "a window holds a strip");

typedef struct {
    RUN_ALIGNED float columns[TILE_HEIGHT * WINDOW_WIDTH];
    float extremes[TILE_HEIGHT][TILE_WIDTH];
} Room;

static int32_t count_operations(const Footprint *footprint) {
    return OPERATIONS_FOR_MEMORY + 12 * footprint->strip_rows + 8 * (2 * footprint->radius + 1);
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

/* Takes in the rows that lie from `first` to `last` above and below. */
static inline void grow_columns(const Image *source, Tile area, Border border, float scale,
                                int32_t first, int32_t last, float *columns) {
    EACH_RUN (x, y, area.width, area.height) {
        float *kept = AS_RUN(float, columns + window_place(x, y));
        float extremes[RUN], run[RUN];
        if (first == 0)
            run_fill(extremes, NAN);
        else
            run_copy(extremes, kept);
        for (int32_t reach = first; reach <= last; reach++) {
            for (int32_t offset = -reach; offset <= reach; offset += 2 * reach + (reach == 0)) {
                runs_fetch(*source, area.plane, area.x + x, area.y + y + offset, INT32_MAX, border,
                           scale, 1, &run);
                keep_greater(extremes, run);
            }
        }
        run_copy(kept, extremes);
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
        grow_columns(&source, area, border, scale, grown + 1, height, room->columns);
        grown = height;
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
