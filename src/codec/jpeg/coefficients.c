/* Colours, edges and downsampling are libjpeg's, as they are on the GPU. The loops are shaped for
 * the compiler's vectoriser. */
#include "codec/jpeg/coefficients.h"

#include "codec/jpeg/quantisation.h"

#include <string.h>

typedef struct {
    float reciprocals[DCTSIZE2]; /* row by row */
    DeadZone dead_zone;
} Quantiser;

/* A row of MCUs. */
typedef struct {
    const Image *source;
    int32_t across, down; /* luma blocks in an MCU */
    int32_t width;        /* of whole MCUs */
    JSAMPARRAY samples[3];
    JBLOCKARRAY blocks[3];
    Quantiser quantisers[3];
    /* By sample, then by frequency. */
    float row_weights[DCTSIZE][DCTSIZE];
    int32_t column_weights[DCTSIZE][DCTSIZE];
} Strip;

static void convert_row(const uint8_t *restrict pixels, int32_t width, uint8_t *restrict luma,
                        uint8_t *restrict cb, uint8_t *restrict cr) {
    const int32_t half = 1 << 15, middle = (128 << 16) + half - 1;
    for (int32_t x = 0; x < width; x++, pixels += 3) {
        const int32_t red = pixels[0], green = pixels[1], blue = pixels[2];
        luma[x] = (uint8_t)((19595 * red + 38470 * green + 7471 * blue + half) >> 16);
        cb[x] = (uint8_t)((half * blue - 11059 * red - 21709 * green + middle) >> 16);
        cr[x] = (uint8_t)((half * red - 27439 * green - 5329 * blue + middle) >> 16);
    }
}

static void load_row(const Strip *strip, int32_t row, int32_t y) {
    const Image *source = strip->source;
    const uint8_t *pixels = image_row(source, 0, MIN(y, source->height - 1));
    if (source->channels == 1)
        memcpy(strip->samples[0][row], pixels, (size_t)source->width);
    else
        convert_row(pixels, source->width, strip->samples[0][row], strip->samples[1][row],
                    strip->samples[2][row]);
    for (int32_t component = 0; component < source->channels; component++) {
        uint8_t *end = strip->samples[component][row] + source->width;
        memset(end, end[-1], (size_t)(strip->width - source->width));
    }
}

/* Halves round down and up in turn. For 4:2:2 the two rows are the same. */
static void downsample_row(const uint8_t *upper, const uint8_t *lower, int32_t width,
                           uint8_t *restrict means) {
    const int32_t even = upper != lower;
    for (int32_t x = 0; x < width; x++)
        means[x] = (uint8_t)((upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] +
                              (x % 2 ? 2 : even)) >>
                             2);
}

/* The results go to the right of the full rows. Below the image, it is the last of them that
 * repeats. */
static void downsample(const Strip *strip, JSAMPARRAY rows, int32_t top) {
    const int32_t last = (strip->source->height - 1 - top) / strip->down;
    for (int32_t row = 0; row < DCTSIZE; row++) {
        const int32_t upper = MIN(row, last) * strip->down;
        downsample_row(rows[upper], rows[upper + strip->down - 1], strip->width / 2,
                       rows[row] + strip->width);
    }
}

static uint8_t distance(uint8_t one, uint8_t other) {
    return (uint8_t)(MAX(one, other) - MIN(one, other));
}

/* Reads a sample to the right of the block, and ignores it. */
static uint32_t measure_contrast(const JSAMPROW *rows, int32_t left) {
    static const int16_t HAS_NEIGHBOUR[DCTSIZE] = {1, 1, 1, 0, 1, 1, 1, 0};
    uint16_t columns[2][DCTSIZE];
    for (int32_t half = 0; half < 2; half++, rows += 4) {
#pragma GCC unroll 1
        for (int32_t x = 0; x < DCTSIZE; x++) {
            int32_t across = 0, down = 0;
            for (int32_t y = 0; y < 4; y++) {
                const uint8_t own = (rows[y] + left)[x];
                across += distance(own, (rows[y] + left)[x + 1]);
                down += distance(own, (rows[MIN(y + 1, 3)] + left)[x]);
            }
            columns[half][x] = (uint16_t)(across * HAS_NEIGHBOUR[x] + down);
        }
    }
    uint32_t quarters[4] = {0};
    for (int32_t index = 0; index < 2 * DCTSIZE; index++)
        quarters[index / 4] += columns[index / DCTSIZE][index % DCTSIZE];
    return block_contrast(quarters);
}

/* Its sums stay below 2^24, so floats hold them exactly. */
static void transform_rows(const Strip *strip, const JSAMPROW *rows, int32_t left,
                           int32_t values[DCTSIZE][DCTSIZE]) {
    uint8_t bytes[DCTSIZE2];
    float samples[DCTSIZE2];
    for (int32_t y = 0; y < DCTSIZE; y++)
        memcpy(bytes + y * DCTSIZE, rows[y] + left, DCTSIZE);
    for (int32_t index = 0; index < DCTSIZE2; index++)
        samples[index] = (float)(bytes[index] - CENTERJSAMPLE);
    for (int32_t y = 0; y < DCTSIZE; y++) {
#pragma GCC unroll 1
        for (int32_t frequency = 0; frequency < DCTSIZE; frequency++) {
            float sum = 1 << 10;
            for (int32_t x = 0; x < DCTSIZE; x++)
                sum += samples[y * DCTSIZE + x] * strip->row_weights[x][frequency];
            values[y][frequency] = (int32_t)sum >> 11;
        }
    }
}

/* Odd frequencies weigh the differences of mirrored rows, and even ones their sums. */
static void transform_columns(const Strip *strip, int32_t rows[DCTSIZE][DCTSIZE], float *values) {
    int32_t folded[2][4][DCTSIZE];
    for (int32_t y = 0; y < 4; y++) {
        for (int32_t x = 0; x < DCTSIZE; x++) {
            folded[0][y][x] = rows[y][x] + rows[7 - y][x];
            folded[1][y][x] = rows[y][x] - rows[7 - y][x];
        }
    }
    for (int32_t frequency = 0; frequency < DCTSIZE; frequency++) {
#pragma GCC unroll 1
        for (int32_t x = 0; x < DCTSIZE; x++) {
            int32_t sum = 1 << 14;
            for (int32_t y = 0; y < 4; y++)
                sum += folded[frequency % 2][y][x] * strip->column_weights[y][frequency];
            values[frequency * DCTSIZE + x] = (float)(sum >> 15);
        }
    }
}

static void make_block(const Strip *strip, const Quantiser *quantiser, const JSAMPROW *rows,
                       int32_t left, JCOEF *restrict levels) {
    const DeadZone zone = quantiser->dead_zone;
    const float dead_zone = dead_zone_at(zone, zone.growth > 0 ? measure_contrast(rows, left) : 0);
    int32_t halfway[DCTSIZE][DCTSIZE];
    float values[DCTSIZE2];
    transform_rows(strip, rows, left, halfway);
    transform_columns(strip, halfway, values);
    for (int32_t index = 0; index < DCTSIZE2; index++) {
        const float value = values[index], reciprocal = quantiser->reciprocals[index];
        levels[index] = (JCOEF)(round_quotient(value, reciprocal) *
                                clears_dead_zone(value, reciprocal, dead_zone));
    }
    levels[0] = (JCOEF)round_quotient(values[0], quantiser->reciprocals[0]);
}

static void make_strip(const Strip *strip, int32_t top) {
    for (int32_t row = 0; row < strip->down * DCTSIZE; row++)
        load_row(strip, row, top + row);
    for (int32_t component = 0; component < strip->source->channels; component++) {
        const bool is_halved = component > 0 && strip->across == 2;
        const int32_t left = is_halved ? strip->width : 0;
        const int32_t columns = strip->width / DCTSIZE / (is_halved ? 2 : 1);
        if (is_halved)
            downsample(strip, strip->samples[component], top);
        for (int32_t row = 0; row < (component == 0 ? strip->down : 1); row++) {
            for (int32_t column = 0; column < columns; column++)
                make_block(strip, &strip->quantisers[component],
                           strip->samples[component] + row * DCTSIZE, left + column * DCTSIZE,
                           strip->blocks[component][row][column]);
        }
    }
}

#if defined __x86_64__ && !defined SANITIZED
__attribute__((target("avx2"), flatten)) static void make_strip_avx2(const Strip *strip,
                                                                     int32_t top) {
    make_strip(strip, top);
}

static void make_strip_quickly(const Strip *strip, int32_t top) {
    (__builtin_cpu_supports("avx2") ? make_strip_avx2 : make_strip)(strip, top);
}
#else
#define make_strip_quickly make_strip
#endif

static void prepare_component(j_compress_ptr library, const EncodeOptions *options,
                              int32_t component, Strip *strip) {
    const int32_t table = library->comp_info[component].quant_tbl_no;
    for (int32_t index = 0; index < DCTSIZE2; index++)
        strip->quantisers[component].reciprocals[index] =
            encoding_reciprocal(library->quant_tbl_ptrs[table]->quantval[index]);
    strip->quantisers[component].dead_zone = jpeg_dead_zone(options, table);
    strip->samples[component] = library->mem->alloc_sarray((j_common_ptr)library, JPOOL_IMAGE,
                                                           (JDIMENSION)strip->width * 3 / 2,
                                                           (JDIMENSION)strip->down * DCTSIZE);
}

jvirt_barray_ptr *jpeg_start_coefficients(j_compress_ptr library) {
    const jpeg_component_info *info = library->comp_info;
    const int32_t across = divide_up((int32_t)library->image_width, info->h_samp_factor * DCTSIZE);
    const int32_t down = divide_up((int32_t)library->image_height, info->v_samp_factor * DCTSIZE);
    jvirt_barray_ptr *arrays =
        library->mem->alloc_small((j_common_ptr)library, JPOOL_IMAGE, sizeof(jvirt_barray_ptr[3]));
    for (int32_t component = 0; component < library->num_components; component++, info++)
        arrays[component] = library->mem->request_virt_barray(
            (j_common_ptr)library, JPOOL_IMAGE, FALSE, (JDIMENSION)(across * info->h_samp_factor),
            (JDIMENSION)(down * info->v_samp_factor), (JDIMENSION)info->v_samp_factor);
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(library);
#endif
    jpeg_write_coefficients(library, arrays);
    return arrays;
}

void jpeg_fill_coefficients(j_compress_ptr library, const Image *source,
                            const EncodeOptions *options, const jvirt_barray_ptr *arrays) {
    Strip strip = {.source = source,
                   .across = library->comp_info[0].h_samp_factor,
                   .down = library->comp_info[0].v_samp_factor};
    strip.width = divide_up(source->width, strip.across * DCTSIZE) * strip.across * DCTSIZE;
    for (int32_t x = 0; x < DCTSIZE; x++) {
        for (int32_t frequency = 0; frequency < DCTSIZE; frequency++) {
            strip.column_weights[x][frequency] = dct_weight(frequency, x);
            strip.row_weights[x][frequency] = (float)dct_weight(frequency, x);
        }
    }
    for (int32_t component = 0; component < source->channels; component++)
        prepare_component(library, options, component, &strip);
    for (int32_t row = 0; row * strip.down * DCTSIZE < source->height; row++) {
        library->progress->progress_monitor((j_common_ptr)library);
        for (int32_t component = 0; component < source->channels; component++) {
            const JDIMENSION rows = (JDIMENSION)library->comp_info[component].v_samp_factor;
            strip.blocks[component] = library->mem->access_virt_barray(
                (j_common_ptr)library, arrays[component], (JDIMENSION)row * rows, rows, TRUE);
        }
        make_strip_quickly(&strip, row * strip.down * DCTSIZE);
    }
}
