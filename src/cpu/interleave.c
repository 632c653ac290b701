/* Planes to whole pixels and back. */
#include "cpu/lines.h"

typedef enum { LOOP_INTERLEAVE, LOOP_DEINTERLEAVE } Loop;

enum { BAND_WIDTH = 8192, BAND_PIXELS = 64 * 1024 };

static Tiling tiling_for(const Image *image) {
    return (Tiling){BAND_WIDTH, BAND_PIXELS / MIN(image->width, BAND_WIDTH), 1};
}

static void describe(const Step *step, StepWork *work) {
    const Image *image = &step->target;
    Pass pass = tiled_pass(image, tiling_for(image),
                           image->interleaved ? LOOP_INTERLEAVE : LOOP_DEINTERLEAVE,
                           0.5f * (float)(image->channels * image->sample_bytes));
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

typedef struct {
    uint8_t *pixels;
    uint8_t *first_plane;
    size_t plane_bytes;
    size_t width;
    bool to_pixels;
} Row;

static inline void copy_sample(void *target, const void *source, size_t sample_bytes) {
    if (sample_bytes == 1)
        *(uint8_t *)target = *(const uint8_t *)source;
    else
        *(uint16_t *)target = *(const uint16_t *)source;
}

/* Vectorises only where `channels` and `sample_bytes` are constants. */
static inline void copy_row(Row row, size_t channels, size_t sample_bytes) {
    uint8_t *restrict pixels = row.pixels;
    uint8_t *restrict planes = row.first_plane;
    for (size_t x = 0; x < row.width; x++) {
        for (size_t channel = 0; channel < channels; channel++) {
            uint8_t *in_pixel = pixels + (x * channels + channel) * sample_bytes;
            uint8_t *in_plane = planes + channel * row.plane_bytes + x * sample_bytes;
            if (row.to_pixels)
                copy_sample(in_pixel, in_plane, sample_bytes);
            else
                copy_sample(in_plane, in_pixel, sample_bytes);
        }
    }
}

static inline void copy_row_of_depth(Row row, int32_t channels, size_t sample_bytes) {
    if (channels == 1)
        copy_row(row, 1, sample_bytes);
    else if (channels == 2)
        copy_row(row, 2, sample_bytes);
    else if (channels == 3)
        copy_row(row, 3, sample_bytes);
    else
        copy_row(row, 4, sample_bytes);
}

static void copy_tile(const Step *step, Tile tile) {
    bool to_pixels = step->target.interleaved;
    const Image *pixels = to_pixels ? &step->target : &step->source;
    const Image *planes = to_pixels ? &step->source : &step->target;
    for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
        Row row = {sample_address(pixels, 0, tile.x * pixels->channels, y),
                   sample_address(planes, 0, tile.x, y), planes->plane_bytes, (size_t)tile.width,
                   to_pixels};
        if (pixels->sample_bytes == 1)
            copy_row_of_depth(row, pixels->channels, 1);
        else
            copy_row_of_depth(row, pixels->channels, 2);
    }
}

static void run(const Slice *slice, Bench *bench G_GNUC_UNUSED) {
    const Image *image = &slice->step->target;
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        copy_tile(slice->step, tile_at(image, tiling_for(image), slice->first_unit + unit));
}

CPU_PRIMITIVE(cpu_interleave, describe, run, "interleave", "deinterleave");
