/* Planes to whole pixels and back. */
#include "cpu/lines.h"

typedef enum { LOOP_INTERLEAVE, LOOP_DEINTERLEAVE, LOOP_SIDEWAYS } Loop;

enum { BAND_WIDTH = 8192, BAND_PIXELS = 64 * 1024 };

static Tiling tiling_for(const Image *image) {
    return (Tiling){BAND_WIDTH, BAND_PIXELS / MIN(image->width, BAND_WIDTH), 1};
}

static const Image *pixels_of(const Step *step) {
    return step->target.interleaved ? &step->target : &step->source;
}

static void describe(const Step *step, StepWork *work) {
    const Image *image = pixels_of(step);
    const Loop loop = step->sideways             ? LOOP_SIDEWAYS
                      : step->target.interleaved ? LOOP_INTERLEAVE
                                                 : LOOP_DEINTERLEAVE;
    const float sample_work = step->sideways ? 4 : 0.5f * (float)bytes_of_type(image->type);
    Pass pass = tiled_pass(image, tiling_for(image), loop, sample_work * (float)image->channels);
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
    else if (sample_bytes == 2)
        *(uint16_t *)target = *(const uint16_t *)source;
    else
        *(float *)target = *(const float *)source;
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

/* The row of pixels is a column of the planes, whose rows are `row_bytes` apart. */
static void copy_sideways(Row row, size_t row_bytes, size_t channels, size_t sample_bytes) {
    Row pixel = row;
    pixel.width = 1;
    for (size_t x = 0; x < row.width; x++) {
        pixel.pixels = row.pixels + x * channels * sample_bytes;
        pixel.first_plane = row.first_plane + x * row_bytes;
        copy_row(pixel, channels, sample_bytes);
    }
}

static void copy_tile(const Step *step, Tile tile) {
    bool to_pixels = step->target.interleaved;
    const Image *pixels = pixels_of(step);
    const Image *planes = to_pixels ? &step->source : &step->target;
    for (int32_t y = tile.y; y < tile.y + tile.height; y++) {
        Row row = {sample_address(pixels, 0, tile.x * pixels->channels, y),
                   step->sideways ? sample_address(planes, 0, y, tile.x)
                                  : sample_address(planes, 0, tile.x, y),
                   planes->plane_bytes, (size_t)tile.width, to_pixels};
        if (step->sideways)
            copy_sideways(row, planes->row_bytes, (size_t)pixels->channels,
                          (size_t)bytes_of_type(pixels->type));
        else if (pixels->type == SAMPLE_U8)
            copy_row_of_depth(row, pixels->channels, 1);
        else if (pixels->type == SAMPLE_U16)
            copy_row_of_depth(row, pixels->channels, 2);
        else
            copy_row_of_depth(row, pixels->channels, 4);
    }
}

static void run(const Slice *slice, Buffers *buffers G_GNUC_UNUSED) {
    const Image *image = pixels_of(slice->step);
    for (uint32_t unit = 0; unit < slice->unit_count; unit++)
        copy_tile(slice->step, tile_at(image, tiling_for(image), slice->first_unit + unit));
}

CPU_PRIMITIVE(cpu_interleave, describe, run, "interleave", "deinterleave", "interleave_sideways");
