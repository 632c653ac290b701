/* Luma and chroma to planes of RGB. */
#include "cpu/primitive.h"

enum { BAND_WIDTH = 4096, PIXEL_WORK = 30 };

static Tiling tiling_for(const Image *image) {
    const int32_t width = MIN(image->width, BAND_WIDTH);
    return (Tiling){BAND_WIDTH, rows_for_unit(width, PIXEL_WORK, image->height), 1};
}

static void describe(const Step *step, StepWork *work) {
    const Pass pass = tiled_pass(&step->target, tiling_for(&step->target), 0, PIXEL_WORK);
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

static void convert_row(const Step *step, Tile tile, int32_t y) {
    const Image *target = &step->target;
    for (int32_t x = tile.x; x < tile.x + tile.width; x++) {
        const Rgb rgb = yuv_pixel(&step->yuv, &step->source, &step->operand, x, y);
        for (int32_t channel = 0; channel < 3; channel++) {
            uint8_t *row = image_row(target, channel, y);
            if (target->type == SAMPLE_U8)
                row[x] = (uint8_t)rgb.channels[channel];
            else
                ((uint16_t *)row)[x] = (uint16_t)rgb.channels[channel];
        }
    }
}

static void run(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    const Image *target = &slice->step->target;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++) {
        const Tile tile = tile_at(target, tiling_for(target), slice->first_unit + unit);
        for (int32_t y = tile.y; y < tile.y + tile.height; y++)
            convert_row(slice->step, tile, y);
    }
}

CPU_PRIMITIVE(cpu_yuv, describe, run, "yuv");
