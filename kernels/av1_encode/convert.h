/* The first passes: YCbCr in whole superblocks, how much an error in each cell would show, and a
 * quantiser for each superblock. A pixel that is fully transparent gets the mean colour of the
 * visible ones around it, which is cheap to code. */
#pragma once

#include "kernels/av1_encode/scratch.h"

/* A thread takes a patch. */
enum {
    PATCHES_ABREAST = SUPERBLOCK_SIDE / PATCH_SIDE,
    AV1_CONVERTING_THREADS = SUPERBLOCK_PATCHES
};

/* Text and drawings have sharp edges on flat colour, even in a lossy file or after a reduction. A
 * photograph has more texture between the two. With these votes for each kind of patch, most
 * photographs lose by a third or more, and most text and drawings win by a fifth or more. */
enum { TEXTURED_VARIANCE = 16, SHARP_VARIANCE = 512 };
enum { FLAT_VOTES = 1, SHARP_VOTES = 8, TEXTURED_VOTES = 10 };

/* Of the visible pixels, each weighed by its alpha. */
typedef struct {
    uint32_t red, green, blue, alpha;
} ColourSums;

typedef struct {
    Av1Scratch scratch, alpha;
    uint32_t importances[SUPERBLOCK_CELLS];
    uint32_t importance, patches;
    uint32_t flat_patches, textured_patches, sharp_patches;
    uint32_t is_translucent;
    ColourSums cells[SUPERBLOCK_CELLS], whole;
} Converter;

PORTABLE void av1_prepare_frame(const Step *step, uint32_t thread) {
    Av1Scratch scratch;
    av1_find_scratch(step, AV1_COLOUR, &scratch);
    copy_share(&scratch.picture->tables, step->table, sizeof(Av1Tables), thread,
               AV1_CONVERTING_THREADS);
    if (thread == 0)
        scratch.picture->graphic_votes = scratch.picture->photographic_votes =
            scratch.picture->symbols = scratch.picture->is_translucent = 0;
    if (thread < (uint32_t)(scratch.encoding.frames * av1_tile_count(&scratch.encoding))) {
        scratch.picture->tile_symbols[thread] = 0;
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
PORTABLE const uint8_t *nearest_sample(const Image *image, int32_t plane, int32_t x, int32_t y) {
    const uint8_t *sample =
        image_row(image, plane, clamp32(y, 0, image->height - 1)) + clamp32(x, 0, image->width - 1);
    assume_global(sample);
    return sample;
}

PORTABLE WideRgb rgb_at(const Image *image, int32_t x, int32_t y) {
    const uint8_t *red = nearest_sample(image, 0, x, y);
    const size_t next = image->channels < 3 ? 0 : image->plane_bytes;
    const WideRgb rgb = {red[0], red[next], red[2 * next]};
    return rgb;
}

/* As one patch sees it. */
typedef struct {
    Image image;
    bool has_alpha;
    WideRgb hidden; /* the colour of transparent pixels */
} Source;

SPECIALISED WideRgb colour_at(const Source *source, int32_t x, int32_t y) {
    return source->has_alpha &&
                   *nearest_sample(&source->image, source->image.channels - 1, x, y) == 0
               ? source->hidden
               : rgb_at(&source->image, x, y);
}

PORTABLE int32_t cell_of_patch(int32_t left, int32_t top) {
    return top / CELL_SIDE % CELLS_ABREAST * CELLS_ABREAST + left / CELL_SIDE % CELLS_ABREAST;
}

PORTABLE void add_colours(ColourSums *sums, ColourSums more) {
    shared_add(&sums->red, more.red);
    shared_add(&sums->green, more.green);
    shared_add(&sums->blue, more.blue);
    shared_add(&sums->alpha, more.alpha);
}

PORTABLE WideRgb mean_colour(ColourSums sums) {
    const uint32_t half = sums.alpha / 2;
    const WideRgb grey = {128, 128, 128};
    if (sums.alpha == 0)
        return grey;
    const WideRgb mean = {(int32_t)((sums.red + half) / sums.alpha),
                          (int32_t)((sums.green + half) / sums.alpha),
                          (int32_t)((sums.blue + half) / sums.alpha)};
    return mean;
}

/* Copies it to its own frame, and adds up what it lets through. The pixels around the patch count
 * too, since a decoder mixes the patch's chroma into them. */
PORTABLE void take_alpha(Converter *room, const Image *image, int32_t left, int32_t top) {
    ColourSums sums = {0, 0, 0, 0};
    ROLLED
    for (int32_t row = -1; row <= PATCH_SIDE; row++) {
        uint32_t word = 0;
        UNROLLED
        for (int32_t column = -1; column <= PATCH_SIDE; column++) {
            const uint32_t alpha =
                *nearest_sample(image, image->channels - 1, left + column, top + row);
            const WideRgb rgb = rgb_at(image, left + column, top + row);
            if (column >= 0 && column < PATCH_SIDE)
                word = word >> 8 | alpha << 24;
            sums.red += alpha * (uint32_t)rgb.red, sums.green += alpha * (uint32_t)rgb.green;
            sums.blue += alpha * (uint32_t)rgb.blue, sums.alpha += alpha;
        }
        if (row < 0 || row == PATCH_SIDE)
            continue;
        *(AnyWord *)sample_in(&room->alpha, 0, left, top + row) = word;
        if (word != UINT32_MAX)
            shared_or(&room->is_translucent, true);
    }
    add_colours(&room->cells[cell_of_patch(left, top)], sums);
    add_colours(&room->whole, sums);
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
SPECIALISED void store_halved_chroma(const Av1Scratch *scratch, const Source *source, int32_t x,
                                     int32_t y, int32_t sharpening) {
    WideRgb sum = {0, 0, 0};
    UNROLLED
    for (int32_t place = 0; place < 16; place++) {
        const int32_t across = place % 4 - 1, down = place / 4 - 1;
        const int32_t weight = (across / 2 == 0 && across >= 0 ? 16 + sharpening : -sharpening) *
                               (down / 2 == 0 && down >= 0 ? 16 + sharpening : -sharpening);
        const WideRgb rgb = colour_at(source, 2 * x + across, 2 * y + down);
        sum.red += weight * rgb.red, sum.green += weight * rgb.green, sum.blue += weight * rgb.blue;
    }
    const WideRgb scaled = {sum.red >> 4, sum.green >> 4, sum.blue >> 4};
    store_chroma_of(scratch, x, y, scaled, 6);
}

SPECIALISED void convert_patch(Converter *room, const Step *step, bool has_alpha, int32_t left,
                               int32_t top) {
    const Av1Scratch *scratch = &room->scratch;
    const Av1Tables *tables = (const Av1Tables *)step->table;
    const Image image = step->source;
    const int32_t cell = cell_of_patch(left, top);
    const bool is_visible = !has_alpha || room->cells[cell].alpha > 0;
    const Source source = {image, has_alpha,
                           mean_colour(is_visible ? room->cells[cell] : room->whole)};
    const bool has_chroma = scratch->encoding.planes > 1,
               is_halved = scratch->encoding.chroma_shift > 0;
    uint32_t sum = 0, squares = 0;
    ROLLED
    for (int32_t y = top; y < top + PATCH_SIDE; y++) {
        uint32_t word = 0;
        UNROLLED
        for (int32_t column = 0; column < PATCH_SIDE; column++) {
            const WideRgb rgb = colour_at(&source, left + column, y);
            word |= (uint32_t)(19595 * rgb.red + 38470 * rgb.green + 7471 * rgb.blue + 32768) >>
                    16 << 8 * column;
            if (has_chroma && !is_halved)
                store_chroma_of(scratch, left + column, y, rgb, 0);
        }
        *(AnyWord *)sample_in(scratch, 0, left, y) = word;
        sum = dot_bytes(word, 0x01010101, sum);
        squares = dot_bytes(word, word, squares);
    }
    ROLLED
    for (int32_t place = 0; has_chroma && is_halved && place < 4; place++)
        store_halved_chroma(scratch, &source, left / 2 + place % 2, top / 2 + place / 2,
                            tables->chroma_sharpening);
    if (left >= image.width || top >= image.height || !is_visible)
        return;
    const uint32_t spread = squares - sum * sum / PATCH_AREA;
    const uint32_t importance = tables->importances[octave_step(spread)];
    shared_add(&room->importances[cell], importance);
    shared_add(&room->importance, importance);
    shared_add(&room->patches, 1);
    if (spread == 0 || spread >= TEXTURED_VARIANCE * PATCH_AREA)
        shared_add(spread == 0                            ? &room->flat_patches
                   : spread < SHARP_VARIANCE * PATCH_AREA ? &room->textured_patches
                                                          : &room->sharp_patches,
                   1);
}

PORTABLE int32_t patch_start(int32_t superblock, int32_t patch) {
    return superblock * SUPERBLOCK_SIDE + patch * PATCH_SIDE;
}

PORTABLE void conclude_superblock(const Converter *room, uint32_t unit) {
    Av1Picture *picture = room->scratch.picture;
    room->scratch.superblocks[unit].quantiser =
        room->patches > 0 ? octave_step(room->importance / room->patches) : 0;
    if (room->is_translucent)
        shared_or(&picture->is_translucent, true);
    /* A plain background makes no graphic of a photograph, but a plain shape is one. */
    if (room->flat_patches < room->patches || room->is_translucent) {
        shared_add(&picture->graphic_votes,
                   FLAT_VOTES * room->flat_patches + SHARP_VOTES * room->sharp_patches);
        shared_add(&picture->photographic_votes, TEXTURED_VOTES * room->textured_patches);
    }
}

SPECIALISED void convert_superblock(const Step *step, uint32_t unit, Converter *room) {
    const bool has_alpha = step->av1_encoding.frames > 1;
    const int32_t x = (int32_t)unit % step->av1_encoding.across,
                  y = (int32_t)unit / step->av1_encoding.across;
    EACH_THREAD (thread, AV1_CONVERTING_THREADS) {
        const ColourSums none = {0, 0, 0, 0};
        if (thread < SUPERBLOCK_CELLS)
            room->importances[thread] = 0, room->cells[thread] = none;
        if (thread == 0) {
            av1_find_scratch(step, AV1_COLOUR, &room->scratch);
            room->importance = room->patches = room->is_translucent = 0;
            room->flat_patches = room->textured_patches = room->sharp_patches = 0;
            room->whole = none;
        }
        if (thread == AV1_CONVERTING_THREADS - 1 && has_alpha)
            av1_find_scratch(step, AV1_ALPHA, &room->alpha);
    }
    if (has_alpha) {
        EACH_THREAD (thread, AV1_CONVERTING_THREADS)
            take_alpha(room, &step->source, patch_start(x, (int32_t)thread % PATCHES_ABREAST),
                       patch_start(y, (int32_t)thread / PATCHES_ABREAST));
    }
    EACH_THREAD (thread, AV1_CONVERTING_THREADS)
        convert_patch(room, step, has_alpha, patch_start(x, (int32_t)thread % PATCHES_ABREAST),
                      patch_start(y, (int32_t)thread / PATCHES_ABREAST));
    EACH_THREAD (thread, AV1_CONVERTING_THREADS) {
        if (thread < SUPERBLOCK_CELLS)
            cell_at(&room->scratch, x * CELLS_ABREAST + (int32_t)thread % CELLS_ABREAST,
                    y * CELLS_ABREAST + (int32_t)thread / CELLS_ABREAST)
                ->importance = (uint16_t)(room->importances[thread] / CELL_PATCHES);
        if (thread == 0)
            conclude_superblock(room, unit);
    }
}
