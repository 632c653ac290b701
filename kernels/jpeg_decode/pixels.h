/* From one block's bits to its samples. Chroma blocks go to planes of their own; a luma block then
 * reads the chroma around it, upsamples that, and writes RGB. */
#pragma once

#include "kernels/jpeg_decode/transform.h"

/* Fetches four neighbours from any row of chroma, repeating the samples at its ends. */
typedef struct {
    int32_t word;
    uint32_t selector;
} Fetch;

PORTABLE Fetch plan_fetch(int32_t first, int32_t width) {
    Fetch fetch = {clamp32(first, 0, width - 1) >> 2, 0};
    UNROLLED
    for (int32_t index = 0; index < 4; index++)
        fetch.selector |= (uint32_t)(clamp32(first + index, 0, width - 1) - 4 * fetch.word)
                          << 4 * index;
    return fetch;
}

/* Along one side of a block: its size in pixels, and whether chroma has half as many samples. Half
 * sampled chroma is fetched with one more sample at each end. */
typedef struct {
    int32_t size;
    bool halved;
} Side;

SPECIALISED int32_t fetched_samples(Side side) {
    return side.halved ? side.size / 2 + 2 : side.size;
}

/* A full row is two words; a halved one has samples -1 to 2, and 1 to 4. These are plain loads,
 * which the compiler must start before the first store; with load_word it would wait for each row
 * in turn. */
SPECIALISED void fetch_chroma(const Image *chroma, int32_t left, int32_t top, Side across,
                              Side down, SampleRow rows[2][8]) {
    assume_global(chroma->data);
    const Fetch fetches[2] = {plan_fetch(left - 1, chroma->width),
                              plan_fetch(left + 1, chroma->width)};
    UNROLLED
    for (int32_t y = 0; y < fetched_samples(down); y++) {
        UNROLLED
        for (int32_t plane = 0; plane < 2; plane++) {
            const uint32_t *words = (const uint32_t *)image_row(
                chroma, plane, clamp32(top + y - down.halved, 0, chroma->height - 1));
            UNROLLED
            for (int32_t half = 0; half < divide_up(across.size, 4); half++) {
                const uint32_t *word =
                    words + (across.halved ? fetches[half].word : (left >> 2) + half);
                rows[plane][y].words[half] =
                    across.halved ? pick_bytes(word[0], word[1], fetches[half].selector)
                                  : word[0] >> (across.size < 4 ? (left & 3) * 8 : 0);
            }
        }
    }
}

/* The quarters that a pixel takes from the first of the two samples that it lies between. */
SPECIALISED uint32_t first_share(Side side, int32_t pixel) {
    return !side.halved ? 4 : pixel % 2 ? 3 : 1;
}

/* Multiplications pick their own byte, so a sample is left where it lies. */
typedef struct {
    uint32_t word;
    int32_t byte;
} Chroma;

/* libjpeg's triangle filter, whose rounding alternates from pixel to pixel. */
SPECIALISED Chroma upsample(const SampleRow *rows, int32_t x, int32_t y, Side across, Side down,
                            bool interpolates) {
    Chroma chroma = {rows[y].words[x / 4], x % 4};
    if (!across.halved && !down.halved)
        return chroma;
    int32_t upper = down.halved ? (y + 1) / 2 : y, lower = upper + down.halved;
    int32_t left = across.halved ? (x + 1) / 2 : x;
    int32_t half = across.halved ? left > 2 : left / 4;
    uint32_t first = (uint32_t)(left - half * (across.halved ? 2 : 4));
    uint32_t four = pick_bytes(rows[upper].words[half], rows[lower].words[half],
                               first * 0x1111 + (across.halved ? 0x5410 : 0x4400));
    uint32_t from_left = first_share(across, x), from_upper = first_share(down, y);
    uint32_t weights = (from_left | (4 - from_left) << 8) * (from_upper | (4 - from_upper) << 16);
    int32_t bias = across.halved && down.halved ? 8 - x % 2 : 4 + 4 * ((across.halved ? x : y) % 2);
    /* 255 (v + 1) has v in its second byte. */
    uint32_t nearest_alone = 255u << 8 * ((from_left < 2) + 2 * (from_upper < 2));
    chroma.word = dot_bytes(four, interpolates ? 16 * weights : nearest_alone,
                            interpolates ? 16 * (uint32_t)bias : 255);
    chroma.byte = 1;
    return chroma;
}

/* A row of JFIF's matrix. With these weights, 15 fraction bits round as libjpeg's 16 do. */
SPECIALISED int32_t add_chroma(int32_t luma, Chroma blue, int32_t blue_weight, Chroma red,
                               int32_t red_weight) {
    int32_t sum = (1 << 14) - 128 * (blue_weight + red_weight);
    if (blue_weight != 0)
        sum = add_weighted_byte(sum, blue.word, blue.byte, blue_weight);
    if (red_weight != 0)
        sum = add_weighted_byte(sum, red.word, red.byte, red_weight);
    return luma + (sum >> 15);
}

SPECIALISED void write_colour(const Decoder *decoder, const Image *target, BlockPlace place,
                              const SampleRow *luma, Side across, Side down) {
    const int32_t size = across.size, left = place.column * size, top = place.row * size;
    const Image chroma = decoder->chroma;
    const bool interpolates = decoder->interpolates;
    SampleRow rows[2][8];
    fetch_chroma(&chroma, left >> decoder->chroma_is_narrow, top >> decoder->chroma_is_short,
                 across, down, rows);
    uint8_t *pixels = image_row(target, 0, top) + left;
    UNROLLED
    for (int32_t y = 0; y < size; y++, pixels += target->row_bytes) {
        int32_t colours[3][8];
        UNROLLED
        for (int32_t x = 0; x < size; x++) {
            int32_t grey = pick_byte(luma[y].words[x / 4], x % 4);
            Chroma blue = upsample(rows[0], x, y, across, down, interpolates);
            Chroma red = upsample(rows[1], x, y, across, down, interpolates);
            colours[0][x] = add_chroma(grey, blue, 0, red, 45941);
            colours[1][x] = add_chroma(grey, blue, -11277, red, -23401);
            colours[2][x] = add_chroma(grey, blue, 58065, red, 0);
        }
        UNROLLED
        for (size_t plane = 0; plane < 3; plane++) {
            SampleRow row = clamp_row(colours[plane], size);
            if (top + y < target->height)
                store_row(pixels + plane * target->plane_bytes, row, size);
        }
    }
}

SPECIALISED void write_plane(const Image *target, int32_t plane, BlockPlace place,
                             const SampleRow *samples, int32_t size) {
    uint8_t *pixels = image_row(target, plane, place.row * size) + place.column * size;
    UNROLLED
    for (int32_t y = 0; y < size; y++, pixels += target->row_bytes) {
        if (place.row * size + y < target->height)
            store_row(pixels, samples[y], size);
    }
}

/* Returns whether the samples were in range. `target` is the chroma planes for a chroma block. */
SPECIALISED bool write_block(const Decoder *decoder, const Image *target, BlockPlace place,
                             const int16_t *coefficients, int32_t size, bool in_colour) {
    SampleRow samples[8];
    bool in_range = transform_block(coefficients, size, samples);
    const Side full = {size, false}, halved = {size, true};
    bool narrow = size > 1 && decoder->chroma_is_narrow, low = size > 1 && decoder->chroma_is_short;
    if (!in_colour)
        write_plane(target, place.component == 2, place, samples, size);
    else if (narrow && low && size == 8)
        write_colour(decoder, target, place, samples, halved, halved);
    else if (narrow)
        write_colour(decoder, target, place, samples, halved, full);
    else if (low)
        write_colour(decoder, target, place, samples, full, halved);
    else
        write_colour(decoder, target, place, samples, full, full);
    return in_range;
}

/* A caller that knows whether blocks are `whole`, at 8 samples a side, needs code and registers for
 * that case alone. */
SPECIALISED JpegIrregularity finish_block(const Decoder *decoder, const Image *target,
                                          BlockPlace place, const int16_t *coefficients,
                                          bool in_range, bool whole, bool in_colour) {
    const int32_t size = decoder->components[place.component].block_size;
    if (whole)
        in_range &= write_block(decoder, target, place, coefficients, 8, in_colour);
    else if (size == 4)
        in_range &= write_block(decoder, target, place, coefficients, 4, in_colour);
    else if (size == 2)
        in_range &= write_block(decoder, target, place, coefficients, 2, in_colour);
    else
        in_range &= write_block(decoder, target, place, coefficients, 1, in_colour);
    return in_range ? JPEG_REGULAR : JPEG_OUT_OF_RANGE;
}
