/* Planes to a dense array, a line of one channel at a time. */
#include "cpu/lines.h"

enum { MAX_TILE_WIDTH = 1024, MAX_TILE_HEIGHT = 256 };

static float position_work(const Step *step) {
    return 3 * (float)step->target.channels;
}

static Tiling tiling_for(const Step *step) {
    const int32_t width = MIN(MAX_TILE_WIDTH, step->target.width);
    return (Tiling){MAX_TILE_WIDTH, rows_for_unit(width, position_work(step), MAX_TILE_HEIGHT), 1};
}

static void describe(const Step *step, StepWork *work) {
    const Pass pass = tiled_pass(&step->target, tiling_for(step), 0, position_work(step));
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

static void write_line(const Step *step, Tile tile, int32_t channel, int32_t y, int32_t *values) {
    const Image *source = &step->source, *target = &step->target;
    const SampleType dtype = target->type;
    const double scale = step->tensor.scale[channel], offset = step->tensor.offset[channel];
    const bool has_floats = source->type == SAMPLE_F32;
    const uint8_t *samples = sample_address(source, channel, tile.x, y);
    if (!has_floats)
        line_load(samples, bytes_of_type(source->type), values, tile.width);
    uint8_t *address = tensor_address(target, channel, tile.x, y);
    const int32_t stride = bytes_of_type(dtype) * (target->interleaved ? target->channels : 1);
    for (int32_t x = 0; x < tile.width; x++, address += stride) {
        const float sample = has_floats ? ((const float *)samples)[x] : (float)values[x];
        if (type_is_float(dtype))
            tensor_store_real(dtype, address, tensor_real(sample, scale, offset));
        else
            tensor_store_integer(dtype, address, values[x]);
    }
}

static void run(const Slice *slice, Buffers *buffers) {
    const Step *step = slice->step;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++) {
        const Tile tile = tile_at(&step->target, tiling_for(step), slice->first_unit + unit);
        for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
            for (int32_t channel = 0; channel < step->target.channels; channel++)
                write_line(step, tile, channel, y, buffers->values);
        }
    }
}

CPU_PRIMITIVE(cpu_tensor, describe, run, "tensor");
