/* The adaptive arithmetic coder (section 8.2), in two warps for each tile. A distribution depends
 * only on its own earlier symbols, so each thread of the first adapts some of them, and turns their
 * symbols into intervals. Meanwhile one thread of the second codes the chunk before. */
#pragma once

#include "kernels/av1_encode/spell.h"

enum { ADAPTING_THREADS = 32, CODING_THREAD = ADAPTING_THREADS, AV1_CODING_THREADS = 64 };
enum { CHUNK_WORDS = 16, CHUNK_SYMBOLS = CHUNK_WORDS * ADAPTING_THREADS };
enum { AV1_RANGE_BITS = 15, CODED_TOGETHER = 4 };

/* The shares of this symbol with the later ones, and of the later ones alone, in 512ths; and what
 * is set aside for each. */
typedef struct __attribute__((aligned(8))) {
    uint16_t upper, upper_floor, lower, lower_floor;
} SymbolInterval;

typedef struct {
    Av1Cdfs cdfs;
    Av1Scratch scratch;
    Symbol symbols[CHUNK_SYMBOLS];
    uint32_t owned[CHUNK_WORDS][ADAPTING_THREADS]; /* a bit for each symbol of each thread */
    SymbolInterval intervals[2][CHUNK_SYMBOLS + CODED_TOGETHER];
} CodingRoom;

/* The first symbol has the top of the range, whatever the rounding: with this floor, the minimum
 * in encode_interval gives that. */
enum { WHOLE_RANGE = 0xffff };

PORTABLE SymbolInterval interval_of(uint32_t upper, uint32_t lower, uint32_t later, bool is_first) {
    const SymbolInterval interval = {(uint16_t)(upper >> 6),
                                     (uint16_t)(is_first ? (uint32_t)WHOLE_RANGE : 4 * later + 4),
                                     (uint16_t)(lower >> 6), (uint16_t)(4 * later)};
    return interval;
}

/* Section 8.3.2, for split_or_horz and split_or_vert. */
PORTABLE SymbolInterval forced_split(const uint16_t *cdf, uint32_t value) {
    /* A bit for each partition that divides the block along that edge. */
    const uint32_t partitions = value == SPLIT_AT_BOTTOM ? 0x2dc : 0x17a;
    uint32_t share = 0;
    ROLLED
    for (uint32_t partition = 1; partition < 10; partition++)
        share += partitions >> partition & 1 ? (uint32_t)(cdf[partition] - cdf[partition + 1]) : 0;
    return interval_of(share, 0, 0, false);
}

/* Section 8.2.6. Most distributions have one group of four words, and all past their last are 0. */
SPECIALISED SymbolInterval adapt(uint16_t *cdf, uint32_t value) {
    const uint32_t count = cdf[0] >> 8, uses = cdf[0] & 255;
    if (value >= count)
        return forced_split(cdf, value);
    const uint32_t later = count - 1 - value;
    const SymbolInterval interval =
        interval_of(cdf[value], later > 0 ? cdf[value + 1] : 0, later, value == 0);
    const uint32_t rate = 4 + uses / 16 + (count > 3);
    ROLLED
    for (uint32_t first = 0; first < count; first += 4) {
        TwoWords group = *(const TwoWords *)(cdf + first);
        EACH_INDEX (word, 2) {
            const uint32_t index = first + 2 * (uint32_t)word, pair = group.words[word];
            const uint32_t rises =
                (index <= value ? 0xffffu : 0) | (index < value ? 0xffff0000u : 0);
            const uint32_t mask = (0xffffu >> rate) * 0x10001;
            const uint32_t own = index == 0 ? pair & 0xffff0000u : pair;
            const uint32_t moved =
                own + ((0x80008000u - own) >> rate & mask & rises) - (own >> rate & mask & ~rises);
            group.words[word] =
                index == 0 ? (moved & 0xffff0000u) | count << 8 | (uses + (uses < 32)) : moved;
        }
        *(TwoWords *)(cdf + first) = group;
    }
    return interval;
}

/* Gives each symbol to the thread that has its distribution. A plain bit has none. */
SPECIALISED void deal_symbols(CodingRoom *room, const Symbol *symbols, uint32_t count,
                              SymbolInterval *intervals) {
    EACH_THREAD (thread, AV1_CODING_THREADS) {
        Symbol own[CHUNK_SYMBOLS / AV1_CODING_THREADS];
        EACH_INDEX (turn, CHUNK_SYMBOLS / AV1_CODING_THREADS)
            own[turn] = symbols[least((uint32_t)turn * AV1_CODING_THREADS + thread, count - 1)];
        EACH_INDEX (turn, CHUNK_SYMBOLS / AV1_CODING_THREADS) {
            const uint32_t at = (uint32_t)turn * AV1_CODING_THREADS + thread;
            room->symbols[at] = own[turn];
            room->owned[at / ADAPTING_THREADS][at % ADAPTING_THREADS] = 0;
        }
        /* These leave the range as it is. */
        if (thread < CODED_TOGETHER)
            intervals[count + thread] = interval_of(0, 0, 0, true);
    }
    EACH_THREAD (thread, AV1_CODING_THREADS) {
        for (uint32_t at = thread; at < count; at += AV1_CODING_THREADS) {
            const uint32_t context = room->symbols[at] >> VALUE_BITS, bit = room->symbols[at] & 1;
            if (context == NO_CONTEXT)
                intervals[at] =
                    interval_of(AV1_CERTAIN / 2, bit ? 0 : AV1_CERTAIN / 2, 1 - bit, !bit);
            else
                shared_or(&room->owned[at / ADAPTING_THREADS]
                                      [(context ^ context >> 5) % ADAPTING_THREADS],
                          1u << at % ADAPTING_THREADS);
        }
    }
}

SPECIALISED void find_intervals(CodingRoom *room, uint32_t thread, uint32_t count,
                                SymbolInterval *intervals) {
    const uint32_t words = (count + ADAPTING_THREADS - 1) / ADAPTING_THREADS;
    uint32_t word = 0, owned = room->owned[0][thread];
    while (owned != 0 || word + 1 < words) {
        if (owned == 0)
            owned = room->owned[++word][thread];
        if (owned == 0)
            continue;
        const uint32_t at = word * ADAPTING_THREADS + lowest_bit(owned), symbol = room->symbols[at];
        owned &= owned - 1;
        intervals[at] =
            adapt((uint16_t *)&room->cdfs + 4 * (symbol >> VALUE_BITS), symbol % (1 << VALUE_BITS));
    }
}

typedef struct {
    DigitWriter writer;
    uint32_t range;
} RangeEncoder;

SPECIALISED uint32_t encode_interval(RangeEncoder *encoder, SymbolInterval interval,
                                     Digit *digits) {
    const uint32_t coarse = encoder->range >> 8;
    const uint32_t upper =
        least((coarse * interval.upper >> 1) + interval.upper_floor, encoder->range);
    const uint32_t range = upper - ((coarse * interval.lower >> 1) + interval.lower_floor);
    const uint32_t shift = AV1_RANGE_BITS - highest_bit(range);
    encoder->writer.low = (encoder->writer.low + (encoder->range - upper)) << shift;
    encoder->writer.pending_bits += shift;
    encoder->range = range << shift;
    return encoder->writer.pending_bits < DIGIT_BITS
               ? 0
               : shift_out_digit(&encoder->writer, AV1_RANGE_BITS, digits);
}

SPECIALISED void encode_intervals(RangeEncoder *encoder, const SymbolInterval *chunk,
                                  uint32_t count, Digit *digits) {
    const uint32_t first_digit = encoder->writer.digits;
    uint32_t stored = 0;
    ROLLED
    for (uint32_t first = 0; first < count; first += CODED_TOGETHER) {
        SymbolInterval intervals[CODED_TOGETHER];
        EACH_INDEX (index, CODED_TOGETHER)
            intervals[index] = chunk[first + (uint32_t)index];
        EACH_INDEX (index, CODED_TOGETHER)
            stored |= encode_interval(encoder, intervals[index], digits);
    }
    if (stored >> DIGIT_BITS)
        propagate_carries(digits, first_digit, encoder->writer.digits);
}

/* A tile ends with a 1 and then zeros (section 8.2.4). Returns its bytes. */
PORTABLE uint32_t end_tile(RangeEncoder *encoder, Digit *digits) {
    const uint64_t one = 1 << (AV1_RANGE_BITS - 1);
    encoder->writer.low = ((encoder->writer.low + one - 1) & ~(one - 1)) | one;
    return (uint32_t)(flush_digits(&encoder->writer, AV1_RANGE_BITS, digits) / 8 + 1);
}

PORTABLE void start_tile(const Av1Scratch *scratch, uint32_t tile, TileCoder *coder) {
    const DigitWriter fresh = {0, 0, 0, 0};
    coder->writer = fresh;
    coder->superblocks = coder->symbols = coder->first_digit = 0;
    for (uint32_t earlier = 0; earlier < tile; earlier++)
        coder->first_digit += most_digits(scratch->picture->tile_symbols[earlier]);
}

/* Returns whether it needs another turn. */
SPECIALISED bool encode_tile(const Step *step, uint32_t unit, TurnClock turn, CodingRoom *room) {
    const Av1Scratch *scratch = &room->scratch;
    const int32_t frame = (int32_t)unit / av1_tile_count(&step->av1_encoding),
                  tile = (int32_t)unit % av1_tile_count(&step->av1_encoding);
    if (!av1_open_frame(step, frame, &room->scratch) ||
        scratch->picture->symbols > symbol_capacity(step) || scratch->coders[unit].bytes > 0)
        return false;
    const Av1Encoding *encoding = &scratch->encoding;
    TileCoder *coder = &scratch->coders[unit];
    const bool is_new = coder->range == 0;
    EACH_THREAD (thread, AV1_CODING_THREADS) {
        copy_share(&room->cdfs, is_new ? &scratch->picture->tables.cdfs[frame] : &coder->cdfs,
                   sizeof(Av1Cdfs), thread, AV1_CODING_THREADS);
        if (thread == 0 && is_new)
            start_tile(scratch, unit, coder);
    }
    const int32_t left = tile % encoding->tiles_across * encoding->tile_width,
                  top = tile / encoding->tiles_across * encoding->tile_height;
    const uint32_t across = (uint32_t)lesser(encoding->tile_width, encoding->across - left);
    const uint32_t superblocks =
        across * (uint32_t)lesser(encoding->tile_height, encoding->down - top);
    Digit *digits = scratch->digits + coder->first_digit;
    RangeEncoder encoder = {coder->writer,
                            is_new ? (uint32_t)AV1_CERTAIN
                                   : coder->range}; /* only the coding thread's counts */
    uint32_t done = coder->superblocks, symbols = coder->symbols;
    /* The last time round only codes. */
    for (uint32_t side = 0, waiting = 0, goes_on = true; goes_on || waiting > 0; side ^= 1) {
        uint32_t count = 0;
        if (goes_on) {
            const Superblock superblock =
                scratch->superblocks[(top + (int32_t)(done / across)) * encoding->across + left +
                                     (int32_t)(done % across)];
            count = least(superblock.symbols - symbols, CHUNK_SYMBOLS);
            deal_symbols(room, scratch->symbols + superblock.first_symbol + symbols, count,
                         room->intervals[side]);
            symbols = (symbols + count) % superblock.symbols;
            done += symbols == 0;
        }
        EACH_THREAD (thread, AV1_CODING_THREADS) {
            if (thread < ADAPTING_THREADS && count > 0)
                find_intervals(room, thread, count, room->intervals[side]);
            if (thread == CODING_THREAD)
                encode_intervals(&encoder, room->intervals[side ^ 1], waiting, digits);
        }
        waiting = count;
        goes_on = goes_on && done < superblocks && !turn_is_over(&turn);
    }
    EACH_THREAD (thread, AV1_CODING_THREADS) {
        copy_share(&coder->cdfs, &room->cdfs, sizeof(Av1Cdfs), thread, AV1_CODING_THREADS);
        if (thread != CODING_THREAD)
            continue;
        coder->bytes = done < superblocks ? 0 : end_tile(&encoder, digits);
        coder->writer = encoder.writer;
        coder->range = encoder.range;
        coder->superblocks = done;
        coder->symbols = symbols;
    }
    return done < superblocks;
}
