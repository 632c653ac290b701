/* The first passes: YCbCr in whole superblocks, how much an error in each cell would show, and a
 * quantiser for each superblock. */
#pragma once

#include "kernels/av1_encode/scratch.h"

/* A thread takes a patch of 4x4 pixels. */
enum { PATCH_SIDE = 4, PATCHES_ABREAST = SUPERBLOCK_SIDE / PATCH_SIDE };
enum { AV1_CONVERTING_THREADS = PATCHES_ABREAST * PATCHES_ABREAST };

typedef struct {
    Av1Scratch scratch;
    uint32_t importances[SUPERBLOCK_CELLS];
    uint32_t importance, patches, pixels, flat_pixels;
} Converter;

PORTABLE void av1_prepare_frame(const Step *step, uint32_t thread) {
    Av1Scratch scratch;
    av1_find_scratch(step, &scratch);
    copy_share(&scratch.frame->tables, step->table, sizeof(Av1Tables), thread,
               AV1_CONVERTING_THREADS);
    if (thread == 0)
        scratch.frame->pixels = scratch.frame->flat_pixels = scratch.frame->symbols = 0;
    if (thread < (uint32_t)tile_count(&scratch.encoding)) {
        scratch.frame->tile_symbols[thread] = 0;
        scratch.coders[thread].range = scratch.coders[thread].bytes = 0;
    }
    for (int32_t row = (int32_t)thread; row < progress_count(&scratch.encoding);
         row += AV1_CONVERTING_THREADS)
        scratch.progress[row] = 0;
}

typedef struct {
    int32_t red, green, blue;
} WideRgb;

/* The last row and column repeat beyond the picture. */
PORTABLE WideRgb rgb_at(const Image *image, int32_t x, int32_t y) {
    const uint8_t *red =
        image_row(image, 0, clamp32(y, 0, image->height - 1)) + clamp32(x, 0, image->width - 1);
    const size_t next = image->channels < 3 ? 0 : image->plane_bytes;
    assume_global(red);
    const WideRgb rgb = {red[0], red[next], red[2 * next]};
    return rgb;
}

/* BT.601's full range. The colour is 2 to the power of `bits` times too large. */
PORTABLE void store_chroma_of(const Av1Scratch *scratch, int32_t x, int32_t y, WideRgb rgb,
                              int32_t bits) {
    const int32_t shift = 12 + bits, middle = (128 << shift) + (1 << (shift - 1));
    *sample_in(scratch, 1, x, y) = (uint8_t)clamp32(
        (middle - 691 * rgb.red - 1357 * rgb.green + 2048 * rgb.blue) >> shift, 0, 255);
    *sample_in(scratch, 2, x, y) = (uint8_t)clamp32(
        (middle + 2048 * rgb.red - 1715 * rgb.green - 333 * rgb.blue) >> shift, 0, 255);
}

/* Decoders blur chroma as they interpolate it, so the ring around four pixels counts against them.
 */
PORTABLE void store_halved_chroma(const Av1Scratch *scratch, const Image *image, int32_t x,
                                  int32_t y, int32_t sharpening) {
    WideRgb sum = {0, 0, 0};
    UNROLLED
    for (int32_t place = 0; place < 16; place++) {
        const int32_t across = place % 4 - 1, down = place / 4 - 1;
        const int32_t weight = (across / 2 == 0 && across >= 0 ? 16 + sharpening : -sharpening) *
                               (down / 2 == 0 && down >= 0 ? 16 + sharpening : -sharpening);
        const WideRgb rgb = rgb_at(image, 2 * x + across, 2 * y + down);
        sum.red += weight * rgb.red, sum.green += weight * rgb.green, sum.blue += weight * rgb.blue;
    }
    const WideRgb scaled = {sum.red >> 4, sum.green >> 4, sum.blue >> 4};
    store_chroma_of(scratch, x, y, scaled, 6);
}

PORTABLE void convert_patch(Converter *room, const Step *step, int32_t left, int32_t top) {
    const Av1Scratch *scratch = &room->scratch;
    const Av1Tables *tables = (const Av1Tables *)step->table;
    const Image image = step->source;
    const bool has_chroma = scratch->encoding.planes > 1,
               is_halved = scratch->encoding.chroma_shift > 0;
    uint32_t sum = 0, squares = 0, flat = 0, above = 0;
    ROLLED
    for (int32_t y = top; y < top + PATCH_SIDE; y++) {
        uint32_t word = 0;
        UNROLLED
        for (int32_t column = 0; column < PATCH_SIDE; column++) {
            const WideRgb rgb = rgb_at(&image, left + column, y);
            word |= (uint32_t)(19595 * rgb.red + 38470 * rgb.green + 7471 * rgb.blue + 32768) >>
                    16 << 8 * column;
            if (has_chroma && !is_halved)
                store_chroma_of(scratch, left + column, y, rgb, 0);
        }
        *(AnyWord *)sample_in(scratch, 0, left, y) = word;
        sum = dot_bytes(word, 0x01010101, sum);
        squares = dot_bytes(word, word, squares);
        const uint32_t changes = (word ^ above) | (word ^ word << 8) | (word ^ above << 8);
        if (y % 2 == 1)
            flat += 4 * (uint32_t)(((changes & 0xff00) == 0) + (changes >> 24 == 0));
        above = word;
    }
    ROLLED
    for (int32_t place = 0; has_chroma && is_halved && place < 4; place++)
        store_halved_chroma(scratch, &image, left / 2 + place % 2, top / 2 + place / 2,
                            tables->chroma_sharpening);
    if (left >= image.width || top >= image.height)
        return;
    const uint32_t importance = tables->importances[octave_step(squares - sum * sum / 16)];
    shared_add(&room->importances[top / CELL_SIDE % CELLS_ABREAST * CELLS_ABREAST +
                                  left / CELL_SIDE % CELLS_ABREAST],
               importance);
    shared_add(&room->importance, importance);
    shared_add(&room->patches, 1);
    if (left + PATCH_SIDE <= image.width && top + PATCH_SIDE <= image.height) {
        shared_add(&room->pixels, PATCH_SIDE * PATCH_SIDE);
        shared_add(&room->flat_pixels, flat);
    }
}

SPECIALISED void convert_superblock(const Step *step, uint32_t unit, Converter *room) {
    const int32_t x = (int32_t)unit % step->av1_encoding.across,
                  y = (int32_t)unit / step->av1_encoding.across;
    EACH_THREAD (thread, AV1_CONVERTING_THREADS) {
        if (thread < SUPERBLOCK_CELLS)
            room->importances[thread] = 0;
        if (thread == 0) {
            av1_find_scratch(step, &room->scratch);
            room->importance = room->patches = room->pixels = room->flat_pixels = 0;
        }
    }
    EACH_THREAD (thread, AV1_CONVERTING_THREADS)
        convert_patch(room, step,
                      x * SUPERBLOCK_SIDE + (int32_t)thread % PATCHES_ABREAST * PATCH_SIDE,
                      y * SUPERBLOCK_SIDE + (int32_t)thread / PATCHES_ABREAST * PATCH_SIDE);
    EACH_THREAD (thread, AV1_CONVERTING_THREADS) {
        if (thread < SUPERBLOCK_CELLS)
            cell_at(&room->scratch, x * CELLS_ABREAST + (int32_t)thread % CELLS_ABREAST,
                    y * CELLS_ABREAST + (int32_t)thread / CELLS_ABREAST)
                ->importance = (uint16_t)(room->importances[thread] / 4);
        if (thread == 0)
            room->scratch.superblocks[unit].quantiser =
                octave_step(room->importance / room->patches);
        /* A plain background makes no graphic of a photograph. */
        if (thread == 0 && room->flat_pixels < room->pixels) {
            shared_add(&room->scratch.frame->pixels, room->pixels);
            shared_add(&room->scratch.frame->flat_pixels, room->flat_pixels);
        }
    }
}
