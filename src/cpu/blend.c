/* The blend primitive. A row of a tile that meets the mark gathers the mark's samples into lines,
 * so that the arithmetic vectorises however small the mark is. Other rows are copied. */
#include "cpu/lines.h"

typedef enum { LOOP_BLEND } Loop;

enum { TILE_WIDTH = 512, TILE_HEIGHT = 16 };

static const Tiling TILING = {TILE_WIDTH, TILE_HEIGHT, 1};

static void describe(const Step *step, StepWork *work) {
    const Image *target = &step->target;
    const float copying = 0.3f * (float)(target->channels * bytes_of_type(target->type));
    const float blending = (float)(4 + 4 * target->channels + 30 * image_has_alpha(target));
    const float usual =
        copying + blending * blend_busy_share(&step->blend.x, step->operand.width, TILE_WIDTH) *
                      blend_busy_share(&step->blend.y, step->operand.height, 0);
    Pass pass = tiled_pass(target, TILING, LOOP_BLEND, usual);
    pass.worst_unit_work = pass.unit_work * (copying + blending) / usual;
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

/* One row of a tile. Samples have 16 bits. */
typedef struct {
    int32_t x, y, count, mark_y;
    int32_t columns[TILE_WIDTH];    /* of the mark; the last one in a gap */
    uint32_t strengths[TILE_WIDTH]; /* 0 in a gap */
    int32_t shares[TILE_WIDTH];
    int32_t under[TILE_WIDTH], over[TILE_WIDTH];
} Row;

static inline void find_columns(const Step *step, Row *row) {
    int32_t column = blend_position(&step->blend.x, row->x);
    for (int32_t index = 0; index < row->count; index++) {
        row->columns[index] = lesser(column, step->operand.width - 1);
        row->strengths[index] = column < step->operand.width ? step->blend.strength : 0;
        column = column + 1 < step->blend.x.period ? column + 1 : 0;
    }
}

static inline void widen(const Image *image, int32_t *values, int32_t count) {
    if (image->type == SAMPLE_U16)
        return;
    for (int32_t index = 0; index < count; index++)
        values[index] = (int32_t)map_widen((uint32_t)values[index]);
}

static inline void read_over(const Image *mark, int32_t plane, Row *row) {
    const uint8_t *samples = image_row(mark, plane, row->mark_y);
    const int32_t count = row->count, sample_bytes = bytes_of_type(mark->type);
    for (int32_t index = 0; index < count; index++)
        row->over[index] = sample_at(samples, sample_bytes, row->columns[index]);
    widen(mark, row->over, count);
}

static inline void read_under(const Image *source, int32_t plane, Row *row) {
    line_load(sample_address(source, plane, row->x, row->y), bytes_of_type(source->type),
              row->under, row->count);
    widen(source, row->under, row->count);
}

/* Uses up `over`. */
static inline void write_mixed(const Image *target, int32_t plane, Row *row) {
    const int32_t count = row->count;
    const bool narrows = target->type == SAMPLE_U8;
    for (int32_t index = 0; index < count; index++) {
        const uint32_t mixed =
            blend_mix((uint32_t)row->under[index], (uint32_t)row->over[index], row->shares[index]);
        row->over[index] = (int32_t)(narrows ? map_narrow(mixed) : mixed);
    }
    line_store(row->over, sample_address(target, plane, row->x, row->y),
               bytes_of_type(target->type), count);
}

static inline void find_cover(const Step *step, Row *row) {
    const Image *mark = &step->operand;
    const int32_t count = row->count;
    if (blend_has_alpha(&step->blend, mark))
        read_over(mark, mark->channels - 1, row);
    else
        line_fill(row->over, count, UINT16_MAX);
    for (int32_t index = 0; index < count; index++)
        row->shares[index] = blend_cover((uint32_t)row->over[index], row->strengths[index]);
}

/* Leaves the shares of colour in place of the cover. */
static inline void blend_alpha(const Step *step, Row *row) {
    const int32_t plane = step->source.channels - 1;
    read_under(&step->source, plane, row);
    line_fill(row->over, row->count, UINT16_MAX);
    write_mixed(&step->target, plane, row);
    for (int32_t index = 0; index < row->count; index++)
        row->shares[index] = blend_colour_share(row->shares[index], (uint32_t)row->under[index]);
}

static inline void blend_row(const Step *step, Row *row) {
    const bool has_alpha = image_has_alpha(&step->source);
    find_cover(step, row);
    if (has_alpha)
        blend_alpha(step, row);
    for (int32_t plane = 0; plane < step->source.channels - has_alpha; plane++) {
        read_under(&step->source, plane, row);
        if (step->blend.is_mask)
            line_fill(row->over, row->count, (int32_t)map_widen(step->blend.colour[plane]));
        else
            read_over(&step->operand, blend_mark_plane(&step->operand, plane), row);
        write_mixed(&step->target, plane, row);
    }
}

static inline void copy_row(const Step *step, const Row *row) {
    for (int32_t plane = 0; plane < step->source.channels; plane++)
        memcpy(sample_address(&step->target, plane, row->x, row->y),
               sample_address(&step->source, plane, row->x, row->y),
               (size_t)row->count * (size_t)bytes_of_type(step->source.type));
}

static inline void blend_tile(const Step *step, Tile tile) {
    const Image *mark = &step->operand;
    const bool busy = blend_meets(&step->blend.x, mark->width, tile.x, tile.width);
    Row row;
    row.x = tile.x;
    row.count = tile.width;
    if (busy)
        find_columns(step, &row);
    for (row.y = tile.y; row.y < tile.y + tile.height; row.y++) {
        row.mark_y = blend_position(&step->blend.y, row.y);
        if (busy && row.mark_y < mark->height)
            blend_row(step, &row);
        else
            copy_row(step, &row);
    }
}

static void run(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        blend_tile(slice->step, tile_at(&slice->step->target, TILING, slice->first_unit + unit));
}

CPU_PRIMITIVE(cpu_blend, describe, run, "blend");
