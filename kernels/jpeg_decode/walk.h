/* Walks over the symbols of a span to find where blocks end. A walk that starts in a wrong state
 * reads nonsense, but soon falls into step with the true one, and then stays in step. */
#pragma once

#include "kernels/jpeg_decode/decoder.h"

/* A group's copy of the tables and bits. */
typedef struct {
    const StrideTable *tables;
    const uint32_t *words;
    uint32_t origin; /* the position of `words` in the scan, in bits */
    uint32_t span_bits;
    uint32_t pair_cycle;
} Terrain;

/* A cursor has a position, in bits from the origin, above a byte for the zigzag index, so that
 * adding a stride moves both. A WalkState is `pairs` above a cursor that counts from the start of
 * the span, which no stride overshoots by 32 bits. */
enum { CURSOR_BIT = 1 << 8, STATE_PAIRS = 32 * CURSOR_BIT };

typedef struct {
    uint32_t cursor;
    uint32_t pairs; /* what is left of the pair cycle, from the present block on */
    uint32_t block;
    bool met_bad_code;
} Walk;

PORTABLE WalkState state_at_mcu(uint32_t pair_cycle) {
    return pair_cycle * STATE_PAIRS;
}

PORTABLE uint32_t scan_bits(const Decoder *decoder) {
    return decoder->interval_ends[decoder->interval_count - 1];
}

PORTABLE uint32_t next_stride(const StrideTable *table, uint32_t window, uint32_t cursor,
                              bool *is_bad) {
    uint32_t strides = table->strides[window >> (32 - LOOKUP_BITS)];
    if (strides == 0) {
        Symbol symbol = find_long_symbol(&table->long_codes, window);
        *is_bad = symbol == 0;
        /* Longer than the padding before a restart, which is no code. */
        return symbol ? symbol_stride(symbol) : 16 * CURSOR_BIT + 1;
    }
    bool fills_block = (cursor + strides % BLOCK_END) & BLOCK_END;
    return fills_block ? strides >> 16 : strides & 0xffff;
}

/* Stores the position of each block below `recorded_end`, and minds bad codes only in those. */
SPECIALISED void walk_to(const Terrain *terrain, uint32_t stop, Walk *walk, uint32_t *positions,
                         uint32_t recorded_end) {
    uint32_t cursor = walk->cursor;
    BitReader reader = reader_at(terrain->words, cursor / CURSOR_BIT);
    const StrideTable *table = terrain->tables + walk->pairs % 4 * 2 + (cursor % CURSOR_BIT > 0);
    const StrideTable *ac_table = terrain->tables + walk->pairs % 4 * 2 + 1;
    while (cursor < stop * CURSOR_BIT) {
        bool is_recorded = walk->block < recorded_end, is_bad = false;
        if (is_recorded && cursor % CURSOR_BIT == 0)
            positions[walk->block] = terrain->origin + cursor / CURSOR_BIT;
        uint32_t window = funnel(reader.high, reader.low, cursor / CURSOR_BIT);
        uint32_t moved = cursor + next_stride(table, window, cursor, &is_bad);
        walk->met_bad_code |= is_bad && is_recorded;
        if ((moved ^ cursor) & 32 * CURSOR_BIT)
            reader_next_word(&reader);
        cursor = moved;
        table = ac_table;
        if (cursor % CURSOR_BIT >= BLOCK_END) {
            cursor -= cursor % CURSOR_BIT;
            walk->block++;
            walk->pairs = walk->pairs < 8 ? terrain->pair_cycle : walk->pairs / 4;
            table = terrain->tables + walk->pairs % 4 * 2;
            ac_table = table + 1;
        }
    }
    walk->cursor = cursor;
}

/* The first that ends after `position`, or their count. */
PORTABLE int32_t find_interval(const Decoder *decoder, uint32_t position) {
    int32_t low = 0, high = decoder->interval_count;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (decoder->interval_ends[middle] > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

PORTABLE uint32_t blocks_through(const Decoder *decoder, int32_t interval) {
    uint32_t mcus = (uint32_t)((interval + 1) * decoder->interval_mcus);
    return least(mcus, (uint32_t)decoder->mcu_count) * (uint32_t)decoder->mcu_blocks;
}

/* Only the last interval may hold more blocks than it should. No walk enters an empty interval, so
 * the one before it answers for it. */
PORTABLE bool interval_is_whole(const Decoder *decoder, int32_t interval, uint32_t blocks) {
    if (interval == decoder->interval_count - 1)
        return blocks >= blocks_through(decoder, interval);
    return blocks == blocks_through(decoder, interval) &&
           decoder->interval_ends[interval + 1] > decoder->interval_ends[interval];
}

/* Fills in the rest of `span` from its entry. If it `records`, it stores the positions of blocks
 * from `first_block` on, and judges what it meets. */
SPECIALISED JpegIrregularity walk_span(const Decoder *decoder, const Terrain *terrain,
                                       uint32_t index, Span *span, bool records,
                                       uint32_t first_block) {
    const uint32_t start = index * terrain->span_bits - terrain->origin;
    const uint32_t end = start + terrain->span_bits;
    Walk walk = {start * CURSOR_BIT + span->entry % STATE_PAIRS, span->entry / STATE_PAIRS,
                 first_block, false};
    bool is_whole = true;
    int32_t interval = find_interval(decoder, terrain->origin + walk.cursor / CURSOR_BIT);
    for (; interval < decoder->interval_count && walk.cursor < end * CURSOR_BIT; interval++) {
        uint32_t limit = decoder->interval_ends[interval] - terrain->origin;
        walk_to(terrain, least(limit, end), &walk, decoder->block_positions,
                records ? blocks_through(decoder, interval) : 0);
        if (walk.cursor / CURSOR_BIT < limit)
            break;
        /* A block cannot end on bits from beyond its interval. */
        walk.block -= walk.cursor / CURSOR_BIT > limit && walk.cursor % CURSOR_BIT == 0;
        is_whole &= !records || interval_is_whole(decoder, interval, walk.block);
        walk.cursor = limit * CURSOR_BIT;
        walk.pairs = terrain->pair_cycle;
    }
    uint32_t overshoot = walk.cursor - least(walk.cursor, end * CURSOR_BIT);
    span->exit = walk.pairs * STATE_PAIRS + overshoot;
    span->blocks = (uint16_t)(walk.block - first_block);
    return walk.met_bad_code ? JPEG_BAD_CODE : is_whole ? JPEG_REGULAR : JPEG_WRONG_BLOCK_COUNT;
}

/* In a flat area the bits repeat, and a wrong walk may stay wrong for ever. But a span that repeats
 * like the one before it almost surely ends as it starts, so it is not walked until recording. */
PORTABLE bool span_repeats(const Decoder *decoder, const Terrain *terrain, uint32_t index) {
    const uint32_t start = index * terrain->span_bits - terrain->origin;
    const uint32_t end = start + terrain->span_bits + 32, period = decoder->flat_bits;
    if (period == 0 || terrain->origin + end + period > scan_bits(decoder))
        return false;
    for (uint32_t position = start; position < end; position += 32) {
        if (terrain->words[position / 32] != window_at(terrain->words, position + period))
            return false;
    }
    return true;
}

/* Before its first walk: it has no entry, and the next span will guess that an MCU starts. */
PORTABLE Span unwalked_span(const Decoder *decoder, bool flat) {
    uint32_t mcus = flat ? 32 * decoder->span_words / decoder->flat_bits : 0;
    Span span = {0, state_at_mcu(decoder->pair_cycle),
                 (uint16_t)(mcus * (uint32_t)decoder->mcu_blocks), flat};
    return span;
}

/* The spans that a unit takes, and the words that it copies for them. */
typedef struct {
    uint32_t first_span, lead_in, span_count; /* no spans if the scan has ended */
    uint32_t first_word, word_count;          /* multiples of four */
} Group;

PORTABLE Group locate_group(const Decoder *decoder, uint32_t index, bool leads_in) {
    const uint32_t own = index * decoder->group_spans, span_words = decoder->span_words;
    const uint32_t in_scan = scan_bits(decoder) / (32 * span_words) + 1;
    Group group = {0, leads_in && index > 0 ? (uint32_t)LEAD_IN_SLOTS : 0, 0, 0, 0};
    group.first_span = own - group.lead_in;
    if (own < in_scan)
        group.span_count = least(in_scan - own, decoder->group_spans) + group.lead_in;
    group.first_word = group.first_span * span_words & ~3u;
    group.word_count = (group.span_count * span_words + GROUP_MARGIN_WORDS) & ~3u;
    return group;
}

/* The state in which a group starts, as far as the groups before it know by now. */
PORTABLE WalkState group_entry(const Decoder *decoder, uint32_t group) {
    const uint32_t farthest = group - least(group, 64);
    while (group > farthest && decoder->groups[group - 1].flat)
        group--;
    return group > 0 ? decoder->spans[group * decoder->group_spans - 1].exit
                     : state_at_mcu(decoder->pair_cycle);
}

/* Stores the positions of a span's blocks, and proves what synchronising only guessed: if every
 * span starts as the one before it ends, all are on the true walk. */
PORTABLE JpegIrregularity record_span(const Decoder *decoder, const Terrain *terrain,
                                      uint32_t index, uint32_t first_block) {
    if (first_block >= (uint32_t)(decoder->mcu_count * decoder->mcu_blocks) &&
        decoder->interval_count == 1)
        return JPEG_REGULAR;
    if (index == 0 && decoder->interval_ends[0] == 0)
        return JPEG_WRONG_BLOCK_COUNT;
    const Span claimed = decoder->spans[index];
    Span walked = claimed;
    if (claimed.entry !=
        (index > 0 ? decoder->spans[index - 1].exit : state_at_mcu(terrain->pair_cycle)))
        return JPEG_UNSYNCHRONISED;
    JpegIrregularity verdict = walk_span(decoder, terrain, index, &walked, true, first_block);
    return walked.exit == claimed.exit && walked.blocks == claimed.blocks ? verdict
                                                                          : JPEG_UNSYNCHRONISED;
}
