/* Undoes the rows' filters in one thread block. A byte depends on its left and upper neighbours, so
 * each thread takes a row and runs one group behind the thread above. */
#pragma once

#include "kernels/png_decode/scratch.h"
#include "kernels/png_filters.h"

enum {
    UNFILTERING_THREADS = 256,
    STEPS_PER_LOOK = 8,
    GROUP_WORDS = GROUP_BYTES / 4,
    GROUP_PAIRS = GROUP_BYTES / 8
};

/* A group, after the eight bytes before it. */
typedef union {
    TwoWords pairs[1 + GROUP_PAIRS];
    uint32_t words[2 + GROUP_WORDS];
} Neighbourhood;

/* Threads have different filters. All but the average are Paeth's with some neighbours as zero. */
SPECIALISED void unfilter_bytes(uint32_t filter, const Neighbourhood *above, int32_t pixel_bytes,
                                Neighbourhood *row) {
    const int32_t left_mask = filter == FILTER_NONE || filter == FILTER_UP ? 0 : 255;
    const int32_t corner_mask = filter == FILTER_PAETH ? 255 : 0;
    int32_t bytes[8 + GROUP_BYTES];
    UNROLLED
    for (int32_t index = 0; index < 8 + GROUP_BYTES; index++) {
        bytes[index] = pick_byte(row->words[index / 4], index % 4);
        if (index < 8)
            continue;
        const int32_t before = index - pixel_bytes, left = bytes[before] & left_mask;
        const int32_t upper = pick_byte(above->words[index / 4], index % 4);
        const int32_t corner = pick_byte(above->words[before / 4], before % 4) & corner_mask;
        const int32_t paeth = predict_paeth(left, upper, corner);
        bytes[index] += filter == FILTER_AVERAGE ? (left + upper) >> 1 : paeth;
    }
    UNROLLED
    for (int32_t word = 2; word < 2 + GROUP_WORDS; word++)
        row->words[word] = pack_low_bytes((const uint32_t *)bytes + 4 * word);
}

/* From any place. Each thread reads a row of its own, so the fewer loads the better. */
PORTABLE void load_filtered(const uint8_t *filtered, uint32_t place, uint32_t *words) {
    Neighbourhood loaded;
    UNROLLED
    for (uint32_t pair = 0; pair <= GROUP_PAIRS; pair++)
        loaded.pairs[pair] = load_two_words(filtered + (place & ~7u) + 8 * pair);
    UNROLLED
    for (uint32_t word = 0; word < GROUP_WORDS; word++) {
        const uint32_t *from = loaded.words + word;
        words[word] =
            funnel_right(place & 4 ? from[2] : from[1], place & 4 ? from[1] : from[0], 8 * place);
    }
}

typedef struct {
    PngBuffers buffers;
    uint32_t groups, filtered_row_bytes, pixel_bytes;
} Unfiltering;

/* In shared memory: each thread's last group, after even steps and odd ones. */
typedef struct {
    TwoWords groups[2][UNFILTERING_THREADS][GROUP_PAIRS];
} LastGroups;

/* What a thread keeps from one group of its row to the next. */
typedef struct {
    uint32_t filter;
    TwoWords left, corner;
} RowPlace;

/* `from_above` is NULL where the group above must come from device memory, and then `place` is
 * loaded too. */
PORTABLE void unfilter_group(const Unfiltering *image, uint32_t y, uint32_t group,
                             const TwoWords *from_above, RowPlace *place, TwoWords *to_below) {
    const uint32_t row_start = y * image->filtered_row_bytes;
    const ptrdiff_t row_pairs = image->groups * GROUP_PAIRS;
    TwoWords *target = (TwoWords *)image->buffers.rows + y * row_pairs + group * GROUP_PAIRS;
    const TwoWords zeros = {{0, 0}};
    Neighbourhood row, above;
    load_filtered(image->buffers.filtered, row_start + 1 + group * GROUP_BYTES, row.words + 2);
    if (group == 0 || !from_above) {
        place->filter = image->buffers.filtered[row_start];
        place->left = group > 0 ? target[-1] : zeros;
        place->corner = group > 0 && y > 0 ? target[-1 - row_pairs] : zeros;
    }
    const uint32_t filter = place->filter;
    row.pairs[0] = place->left;
    above.pairs[0] = place->corner;
    UNROLLED
    for (int32_t pair = 0; pair < GROUP_PAIRS; pair++) {
        const TwoWords loaded = from_above ? from_above[pair]
                                : y > 0    ? target[pair - row_pairs]
                                           : zeros;
        above.pairs[1 + pair] = filter > FILTER_SUB ? loaded : zeros;
    }
    UNROLLED
    for (int32_t pixel_bytes = 1; pixel_bytes <= 8; pixel_bytes++) {
        if (GROUP_BYTES % pixel_bytes == 0 && image->pixel_bytes == (uint32_t)pixel_bytes)
            unfilter_bytes(filter, &above, pixel_bytes, &row);
    }
    UNROLLED
    for (int32_t pair = 0; pair < GROUP_PAIRS; pair++)
        target[pair] = to_below[pair] = row.pairs[1 + pair];
    place->left = row.pairs[GROUP_PAIRS];
    place->corner = above.pairs[GROUP_PAIRS];
}

/* One turn. Returns whether the image needs another. */
PORTABLE bool unfilter_rows(const Step *step, TurnClock turn, LastGroups *last,
                            PngIrregularity *verdict) {
    const PngDecoding *decoding = &step->png_decoding;
    const Unfiltering image = {png_buffers(step), png_row_groups(step), decoding->row_bytes + 1,
                               (decoding->channels * decoding->depth + 7) / 8};
    /* The first thread begins its next row once the last has begun the row above. */
    const uint32_t period =
        image.groups > UNFILTERING_THREADS ? image.groups : (uint32_t)UNFILTERING_THREADS;
    const uint32_t last_row = (uint32_t)step->target.height - 1;
    const uint32_t steps =
        last_row / UNFILTERING_THREADS * period + last_row % UNFILTERING_THREADS + image.groups;
    PngProgress *progress = image.buffers.progress;
    uint32_t done = progress->verdict ? steps : progress->unfiltering_step;
    const uint32_t resumed = done;
    RowPlace places[PER_THREAD(UNFILTERING_THREADS)] = {{0, {{0}}, {{0}}}};
    bool is_bad = false;
    while (done < steps) {
        EACH_THREAD (thread, UNFILTERING_THREADS) {
            const uint32_t y = (done - thread) / period * UNFILTERING_THREADS + thread,
                           group = (done - thread) % period;
            if (done < thread || y > last_row || group >= image.groups)
                continue;
            const TwoWords *from_above =
                thread > 0 && done > resumed ? last->groups[(done + 1) % 2][thread - 1] : NULL;
            unfilter_group(&image, y, group, from_above, &places[OWN(thread)],
                           last->groups[done % 2][thread]);
            is_bad |= places[OWN(thread)].filter > FILTER_PAETH;
        }
        if (++done % STEPS_PER_LOOK == 0 && turn_is_over(&turn))
            break;
    }
    *verdict = in_any_thread(is_bad) ? PNG_BAD_FILTER : PNG_REGULAR;
    EACH_THREAD (thread, UNFILTERING_THREADS) {
        if (thread == 0)
            progress->unfiltering_step = done;
    }
    return done < steps;
}
