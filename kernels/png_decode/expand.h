/* From unfiltered rows to planes: unpacks samples, looks them up, and turns a colour key into
 * alpha. A thread takes a run of four pixels. */
#pragma once

#include "kernels/png_decode/scratch.h"

enum { EXPANDING_THREADS = 256, RUN_PIXELS = 4, RUNS_PER_UNIT = 8 * EXPANDING_THREADS };

PORTABLE uint32_t runs_across(const Image *image) {
    return (uint32_t)divide_up(image->width, RUN_PIXELS);
}

PORTABLE uint32_t expanding_units(const Image *image) {
    return (runs_across(image) * (uint32_t)image->height - 1) / RUNS_PER_UNIT + 1;
}

PORTABLE uint32_t stored_sample(const uint8_t *row, uint32_t index, uint32_t depth) {
    if (depth == 8)
        return row[index];
    if (depth == 16)
        return (uint32_t)row[2 * index] << 8 | row[2 * index + 1];
    return (uint32_t)row[index * depth / 8] >> (8 - depth - index * depth % 8) &
           ((1u << depth) - 1);
}

PORTABLE void store_run(const Image *target, uint32_t plane, uint32_t x, uint32_t y,
                        const uint32_t *samples) {
    uint8_t *row = image_row(target, (int32_t)plane, (int32_t)y);
    assume_global(row);
    const TwoWords wide = {{samples[0] | samples[1] << 16, samples[2] | samples[3] << 16}};
    if (target->type == SAMPLE_U8)
        *(AnyWord *)(row + x) = pick_bytes(wide.words[0], wide.words[1], 0x6420);
    else
        *(TwoWords *)(row + 2 * x) = wide;
}

/* Returns whether the palette has all the entries. */
PORTABLE bool expand_run(const PngDecoding *decoding, const PngDecodingTable *table,
                         const uint8_t *row, const Image *target, uint32_t x, uint32_t y) {
    const uint32_t last = (uint32_t)target->width - 1, planes = (uint32_t)target->channels;
    uint32_t samples[RUN_PIXELS], alphas[RUN_PIXELS] = {0};
    const uint32_t channels = decoding->channels, depth = decoding->depth,
                   entries = decoding->palette_entries;
    bool is_known = true;
    for (uint32_t plane = 0; plane < (entries ? planes : channels); plane++) {
        const uint32_t channel = entries ? 0 : plane, key = decoding->key[channel % 3];
        UNROLLED
        for (uint32_t pixel = 0; pixel < RUN_PIXELS; pixel++) {
            const uint32_t stored =
                stored_sample(row, least(x + pixel, last) * channels + channel, depth);
            samples[pixel] = entries ? table->palette[stored][plane] : stored;
            is_known &= stored <= entries - 1;
            alphas[pixel] |= stored == key ? 0 : UINT16_MAX;
        }
        store_run(target, plane, x, y, samples);
    }
    if (!entries && planes > channels)
        store_run(target, channels, x, y, alphas);
    return is_known;
}

/* RGB and RGBA of 8 bits, which most files are, only change places. */
SPECIALISED void split_run(const uint8_t *row, uint32_t channels, const Image *target, uint32_t x,
                           uint32_t y) {
    uint32_t words[IMAGE_MAX_CHANNELS];
    UNROLLED
    for (uint32_t word = 0; word < channels; word++)
        words[word] = load_word((const uint32_t *)(row + x * channels) + word);
    UNROLLED
    for (uint32_t plane = 0; plane < channels; plane++) {
        uint32_t samples[RUN_PIXELS];
        UNROLLED
        for (uint32_t pixel = 0, byte = plane; pixel < RUN_PIXELS; pixel++, byte += channels)
            samples[pixel] = words[byte / 4] >> 8 * (byte % 4);
        *(AnyWord *)(image_row(target, (int32_t)plane, (int32_t)y) + x) = pack_low_bytes(samples);
    }
}

PORTABLE bool expand_share(const Step *step, uint32_t unit, uint32_t thread) {
    const Image target = step->target;
    const uint8_t *rows = png_buffers(step).rows;
    const size_t row_bytes = (size_t)png_row_groups(step) * GROUP_BYTES;
    const uint32_t across = runs_across(&target);
    const uint32_t end = least((unit + 1) * RUNS_PER_UNIT, across * (uint32_t)target.height);
    bool is_known = true;
    const uint32_t channels = step->png_decoding.channels;
    const bool only_splits = step->png_decoding.depth == 8 && channels == (uint32_t)target.channels;
    assume_global(target.data);
    for (uint32_t run = unit * RUNS_PER_UNIT + thread; run < end; run += EXPANDING_THREADS) {
        const uint32_t x = run % across * RUN_PIXELS, y = run / across;
        const uint8_t *row = rows + y * row_bytes;
        if (only_splits && channels == 3)
            split_run(row, 3, &target, x, y);
        else if (only_splits && channels == 4)
            split_run(row, 4, &target, x, y);
        else
            is_known &= expand_run(&step->png_decoding, (const PngDecodingTable *)step->table, row,
                                   &target, x, y);
    }
    return is_known;
}
