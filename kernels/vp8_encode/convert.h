/* The first pass: YCbCr 4:2:0 in macroblocks, and how much an error in each block would show. */
#pragma once

#include "kernels/vp8_encode/scratch.h"

enum { CONVERTING_THREADS = RUN_MACROBLOCKS * VP8_LUMA_BLOCKS, RGB = 3 };

/* Sums over each macroblock. */
typedef struct {
    uint32_t colours[RUN_MACROBLOCKS][RGB + 1]; /* weighed by alpha; then the alpha */
    uint32_t importance[RUN_MACROBLOCKS], seen_blocks[RUN_MACROBLOCKS];
} RunSums;

typedef struct {
    Pixels planes[RGB], alpha;
    bool is_seen;
} SourceBlock;

/* The last row and column repeat beyond the picture. */
PORTABLE Pixels load_pixels(const Image *image, int32_t plane, int32_t left, int32_t top) {
    const int32_t last = image->width - 1,
                  start = (int32_t)least((uint32_t)left, (uint32_t)last) & ~3;
    uint32_t selector = 0;
    UNROLLED
    for (int32_t column = 0; column < BLOCK_SIDE; column++)
        selector |= least((uint32_t)(left + column - start), (uint32_t)(last - start))
                    << 4 * column;
    Pixels pixels;
    UNROLLED
    for (int32_t row = 0; row < BLOCK_SIDE; row++) {
        const uint8_t *samples = image_row(image, plane, clamp32(top + row, 0, image->height - 1));
        pixels.words[row] = pick_bytes(load_word((const uint32_t *)(samples + start)), 0, selector);
    }
    return pixels;
}

PORTABLE uint32_t dot_pixels(const Pixels *one, const Pixels *other) {
    uint32_t sum = 0;
    UNROLLED
    for (int row = 0; row < BLOCK_SIDE; row++)
        sum = dot_bytes(one->words[row], other->words[row], sum);
    return sum;
}

PORTABLE Pixels flat_pixels(uint32_t sample) {
    const uint32_t row = sample * 0x01010101;
    Pixels pixels = {{row, row, row, row}};
    return pixels;
}

PORTABLE uint32_t sum_pixels(const Pixels *pixels) {
    const Pixels ones = flat_pixels(1);
    return dot_pixels(pixels, &ones);
}

SPECIALISED SourceBlock load_block(const Image *image, RunPlace place, uint32_t block) {
    const int32_t left = (int32_t)(place.x * VP8_MACROBLOCK_SIDE + block % 4 * BLOCK_SIDE);
    const int32_t top = (int32_t)(place.y * VP8_MACROBLOCK_SIDE + block / 4 * BLOCK_SIDE);
    SourceBlock source;
    UNROLLED
    for (int32_t plane = 0; plane < RGB; plane++)
        source.planes[plane] = load_pixels(image, image->channels < RGB ? 0 : plane, left, top);
    source.alpha = image_has_alpha(image) ? load_pixels(image, image->channels - 1, left, top)
                                          : flat_pixels(255);
    source.is_seen = left < image->width && top < image->height && sum_pixels(&source.alpha) > 0;
    return source;
}

/* Transparent pixels get the mean of the visible ones, in their block or else their macroblock. */
SPECIALISED void fill_transparent(SourceBlock *source, const uint32_t *macroblock_sums) {
    const uint32_t own_alpha = sum_pixels(&source->alpha);
    const uint32_t alpha = own_alpha ? own_alpha : macroblock_sums[RGB];
    UNROLLED
    for (int plane = 0; plane < RGB; plane++) {
        Pixels *pixels = &source->planes[plane];
        const uint32_t sum =
            own_alpha ? dot_pixels(pixels, &source->alpha) : macroblock_sums[plane];
        const uint32_t mean = alpha ? (sum + alpha / 2) / alpha * 0x01010101 : 0;
        UNROLLED
        for (int row = 0; row < BLOCK_SIDE; row++) {
            const uint32_t word = source->alpha.words[row];
            const uint32_t seen =
                ((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >> 7 & 0x01010101) * 255;
            pixels->words[row] = (pixels->words[row] & seen) | (mean & ~seen);
        }
    }
}

/* BT.601's limited range, in 65536ths. */
SPECIALISED Pixels luma_of(const SourceBlock *source) {
    Pixels luma;
    UNROLLED
    for (int row = 0; row < BLOCK_SIDE; row++) {
        uint32_t samples[BLOCK_SIDE];
        UNROLLED
        for (int32_t column = 0; column < BLOCK_SIDE; column++) {
            int32_t sum = (16 << 16) + (1 << 15);
            sum = add_weighted_byte(sum, source->planes[0].words[row], column, 16829);
            sum = add_weighted_byte(sum, source->planes[1].words[row], column, 33039);
            sum = add_weighted_byte(sum, source->planes[2].words[row], column, 6416);
            samples[column] = (uint32_t)sum >> 16;
        }
        luma.words[row] = pack_low_bytes(samples);
    }
    return luma;
}

/* Four pixels share a sample, each by its alpha. */
SPECIALISED void store_chroma(const Step *step, const SourceBlock *source, RunPlace place,
                              uint32_t block, bool is_hidden) {
    const bool has_alpha = image_has_alpha(&step->source);
    const uint32_t x = place.x * CHROMA_SIDE + block % 4 * 2,
                   y = place.y * CHROMA_SIDE + block / 4 * 2;
    uint32_t blue = 0, red = 0;
    UNROLLED
    for (uint32_t quad = 0; quad < 4; quad++) {
        const uint32_t row = quad / 2 * 2, selector = quad % 2 ? 0x7632 : 0x5410;
        const uint32_t alphas =
            pick_bytes(source->alpha.words[row], source->alpha.words[row + 1], selector);
        const uint32_t alpha = has_alpha ? dot_bytes(alphas, 0x01010101, 0) : 0;
        int32_t sums[RGB];
        UNROLLED
        for (int plane = 0; plane < RGB; plane++) {
            const uint32_t *rows = source->planes[plane].words;
            const uint32_t samples = pick_bytes(rows[row], rows[row + 1], selector);
            sums[plane] = (int32_t)(alpha ? (4 * dot_bytes(samples, alphas, 0) + alpha / 2) / alpha
                                          : dot_bytes(samples, 0x01010101, 0));
        }
        const int32_t middle = (128 << 18) + (1 << 17);
        blue |= (uint32_t)(middle - 9714 * sums[0] - 19070 * sums[1] + 28784 * sums[2]) >>
                18 << 8 * quad;
        red |= (uint32_t)(middle + 28784 * sums[0] - 24103 * sums[1] - 4681 * sums[2]) >>
               18 << 8 * quad;
    }
    UNROLLED
    for (uint32_t pair = 0; pair < 4; pair++)
        *(uint16_t *)(chroma_row(step, pair % 2, y + pair / 2) + x) =
            (uint16_t)(is_hidden ? (uint32_t)NO_CHROMA : (pair % 2 ? red : blue) >> pair / 2 * 16);
}

PORTABLE uint32_t activity_of(const Pixels *luma) {
    const uint32_t sum = sum_pixels(luma);
    return octave_step(dot_pixels(luma, luma) - sum * sum / VP8_COEFFICIENTS);
}

PORTABLE void prepare_frame(const Step *step, uint32_t thread) {
    Frame *frame = vp8_scratch(step).frame;
    copy_share(&frame->tables, step->table, sizeof frame->tables, thread, CONVERTING_THREADS);
    for (uint32_t slot = thread; slot < VP8_FITTED_SLOTS; slot += CONVERTING_THREADS)
        frame->counts[slot][0] = frame->counts[slot][1] = 0;
}

PORTABLE void finish_macroblock(const Step *step, RunPlace place, uint32_t importance) {
    const Vp8Tables *tables = (const Vp8Tables *)step->table;
    Macroblock *macroblock = macroblock_at(step, place.x, place.y);
    for (uint32_t block = VP8_LUMA_BLOCKS; block < VP8_BLOCKS; block++)
        macroblock->importances[block] = (uint16_t)importance;
    uint8_t segment = 0;
    while (importance < tables->segment_floors[segment])
        segment++;
    macroblock->segment = step->vp8_encoding.is_plain ? (uint8_t)VP8_PLAIN_SEGMENT : segment;
    const MacroblockRow fresh = {0, 0, {0, 0}, {0, 0}};
    if (place.x == 0)
        vp8_scratch(step).rows[place.y] = fresh;
}

SPECIALISED void convert_run(const Step *step, uint32_t run, RunSums *sums) {
    const bool has_alpha = image_has_alpha(&step->source);
    SourceBlock sources[PER_THREAD(CONVERTING_THREADS)];
    EACH_THREAD (thread, CONVERTING_THREADS) {
        if (run == 0)
            prepare_frame(step, thread);
        if (thread < sizeof *sums / sizeof(uint32_t))
            ((AnyWord *)sums)[thread] = 0;
        sources[OWN(thread)] =
            load_block(&step->source, place_in_run(step, run, thread / VP8_LUMA_BLOCKS),
                       thread % VP8_LUMA_BLOCKS);
    }
    EACH_THREAD (thread, CONVERTING_THREADS) {
        const SourceBlock *source = &sources[OWN(thread)];
        uint32_t *colours = sums->colours[thread / VP8_LUMA_BLOCKS];
        if (has_alpha) {
            UNROLLED
            for (int plane = 0; plane < RGB; plane++)
                shared_add(&colours[plane], dot_pixels(&source->planes[plane], &source->alpha));
            shared_add(&colours[RGB], sum_pixels(&source->alpha));
        }
    }
    EACH_THREAD (thread, CONVERTING_THREADS) {
        const uint32_t index = thread / VP8_LUMA_BLOCKS, block = thread % VP8_LUMA_BLOCKS;
        const RunPlace place = place_in_run(step, run, index);
        SourceBlock *source = &sources[OWN(thread)];
        if (!place.exists)
            continue;
        if (has_alpha)
            fill_transparent(source, sums->colours[index]);
        Macroblock *macroblock = macroblock_at(step, place.x, place.y);
        const Pixels luma = macroblock->pixels[block] = luma_of(source);
        store_chroma(step, source, place, block, has_alpha && sums->colours[index][RGB] == 0);
        const uint16_t importance =
            source->is_seen ? ((const Vp8Tables *)step->table)->importances[activity_of(&luma)] : 0;
        macroblock->importances[block] = importance;
        shared_add(&sums->importance[index], importance);
        shared_add(&sums->seen_blocks[index], source->is_seen);
    }
    EACH_THREAD (thread, CONVERTING_THREADS) {
        const RunPlace place = place_in_run(step, run, thread);
        if (thread < RUN_MACROBLOCKS && place.exists) {
            const uint32_t seen = sums->seen_blocks[thread];
            finish_macroblock(step, place, seen ? sums->importance[thread] / seen : 0);
        }
    }
}
