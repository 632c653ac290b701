/* Walks over the symbols of a span to find where blocks end. A walk that starts in a wrong state
 * reads nonsense, but soon falls into step with the true one, and then stays in step. */
#pragma once

#include "kernels/jpeg_decode/decoder.h"

/* A group's copy of the tables and bits. */
typedef struct {
    const StrideTables *tables; /* of each code pair */
    const uint32_t *words;
    uint32_t origin; /* the position of `words` in the scan, in bits */
    uint32_t span_bits;
    uint32_t cycle_top;
} Terrain;

typedef struct {
    BitReader reader; /* from the origin */
    uint32_t zigzag;
    uint32_t pairs; /* the pair cycle, turned to start at the present block */
    uint32_t block;
    bool met_bad_code;
    FourWords recent; /* positions of blocks */
} Walk;

/* A WalkState holds these. No stride overshoots a span by 32 bits. */
enum { STATE_ZIGZAG = 32, STATE_PAIRS = STATE_ZIGZAG * BLOCK_END, NO_STATE = INT32_MAX };

PORTABLE WalkState state_at_mcu(const Decoder *decoder) {
    return decoder->pair_cycle * STATE_PAIRS;
}

PORTABLE uint32_t scan_bits(const Decoder *decoder) {
    return decoder->interval_ends[decoder->interval_count - 1];
}

/* Where a walk stores the positions of the blocks below `end`. It minds bad codes only in those.
 * Scattered stores are dear whatever their size, so from `in_fours` on it makes one for four. */
typedef struct {
    uint32_t *positions;
    uint32_t in_fours, end;
} Record;

SPECIALISED void record_block(const Terrain *terrain, Walk *walk, Record record, bool starts) {
    const uint32_t *recent = walk->recent.words, block = walk->block;
    const FourWords shifted = {
        {recent[1], recent[2], recent[3], terrain->origin + walk->reader.position}};
    const bool records = starts && block < record.end;
    if (records)
        walk->recent = shifted;
    if (records && block < record.in_fours)
        record.positions[block] = shifted.words[3];
    if (records && block >= record.in_fours && block % 4 == 3)
        *(FourWords *)(record.positions + block - 3) = shifted;
}

SPECIALISED void finish_record(const Walk *walk, Record record) {
    const uint32_t end = least(walk->block + 1, record.end);
    UNROLLED
    for (uint32_t back = 1; back < 4; back++) {
        if (end > record.in_fours && back <= end % 4)
            record.positions[end - back] = walk->recent.words[4 - back];
    }
}

PORTABLE const Stride *table_for(const Terrain *terrain, const Walk *walk, bool starts_block) {
    const uint32_t place = starts_block ? FIRST : walk->zigzag < LATE_IN_BLOCK ? EARLY : LATE;
    return terrain->tables[walk->pairs % 4].strides + place;
}

/* Returns the table for the stride after this one. */
SPECIALISED const Stride *take_stride(const Terrain *terrain, Walk *walk, uint32_t stride,
                                      uint32_t after_window, Record record) {
    const uint32_t turned = walk->pairs / 4 + walk->pairs % 4 * terrain->cycle_top;
    reader_skip(&walk->reader, stride, after_window);
    walk->zigzag += stride >> 8;
    const bool ends_block = walk->zigzag >= BLOCK_END;
    walk->pairs = ends_block ? turned : walk->pairs;
    const Stride *table = table_for(terrain, walk, ends_block);
    if (ends_block) {
        walk->zigzag = 0;
        walk->block++;
    }
    record_block(terrain, walk, record, ends_block);
    return table;
}

SPECIALISED const Stride *search_stride(const Decoder *decoder, const Terrain *terrain, Walk *walk,
                                        Record record) {
    const JpegCodePair *pair = &decoder->tables.code_pairs[walk->pairs % 4];
    const bool is_dc = walk->zigzag == 0;
    Symbol symbol =
        search_codes(is_dc ? &pair->dc : &pair->ac, sequential_use(is_dc), walk->reader.window, 16);
    walk->met_bad_code |= !symbol && walk->block < record.end;
    /* The padding before a restart is a bad code too, and this passes all of it. */
    const uint32_t past_bad_code = 1 << 8 | 16;
    return take_stride(terrain, walk, symbol ? symbol_stride(symbol) : past_bad_code,
                       bits_after_window(&walk->reader), record);
}

/* Each stride waits for the one before, and a branch would double that wait. So a thread that has
 * arrived, or needs a search, marks time until the end of a burst. */
SPECIALISED void walk_to(const Decoder *decoder, const Terrain *terrain, uint32_t stop, Walk *walk,
                         Record record) {
    enum { BURST_STRIDES = 4 };
    const Stride *table = table_for(terrain, walk, walk->zigzag == 0);
    record_block(terrain, walk, record, walk->zigzag == 0);
    while (walk->reader.position < stop) {
        uint32_t stride = 1;
        UNROLLED
        for (int32_t count = 0; count < BURST_STRIDES; count++) {
            const bool goes_on = stride != 0 && walk->reader.position < stop;
            const uint32_t after_window = bits_after_window(&walk->reader);
            const uint32_t found = table[lookup_entry(walk->reader.window)];
            stride = goes_on ? found : 0;
            table = take_stride(terrain, walk, stride, after_window, record);
        }
        if (stride == 0 && walk->reader.position < stop)
            table = search_stride(decoder, terrain, walk, record);
    }
    finish_record(walk, record);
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

/* A damaged file may have any number of empty ones in a row. */
PORTABLE int32_t next_interval(const Decoder *decoder, int32_t interval) {
    const uint32_t *end = decoder->interval_ends + interval;
    const bool is_empty = interval + 1 < decoder->interval_count && end[1] == end[0];
    return is_empty ? find_interval(decoder, end[0]) : interval + 1;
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
    Walk walk = {reader_at(terrain->words, start + span->entry % STATE_ZIGZAG),
                 span->entry % STATE_PAIRS / STATE_ZIGZAG,
                 span->entry / STATE_PAIRS,
                 first_block,
                 false,
                 {{0}}};
    bool is_whole = true;
    int32_t interval = find_interval(decoder, terrain->origin + walk.reader.position);
    while (interval < decoder->interval_count && walk.reader.position < end) {
        const uint32_t limit = decoder->interval_ends[interval] - terrain->origin;
        const Record record = {decoder->block_positions, (walk.block + (walk.zigzag > 0) + 3) & ~3u,
                               records ? blocks_through(decoder, interval) : 0};
        walk_to(decoder, terrain, least(limit, end), &walk, record);
        if (walk.reader.position < limit)
            break;
        /* A block cannot end on bits from beyond its interval. */
        walk.block -= walk.reader.position > limit && walk.zigzag == 0;
        is_whole &= !records || interval_is_whole(decoder, interval, walk.block);
        walk.reader = reader_at(terrain->words, limit);
        walk.zigzag = 0;
        walk.pairs = decoder->pair_cycle;
        interval = next_interval(decoder, interval);
    }
    const uint32_t overshoot = walk.reader.position - least(walk.reader.position, end);
    span->exit = walk.pairs * STATE_PAIRS + walk.zigzag * STATE_ZIGZAG + overshoot;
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
    Span span = {NO_STATE, state_at_mcu(decoder), (uint16_t)(mcus * (uint32_t)decoder->mcu_blocks),
                 flat};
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
                     : state_at_mcu(decoder);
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
    if (claimed.entry != (index > 0 ? decoder->spans[index - 1].exit : state_at_mcu(decoder)))
        return JPEG_UNSYNCHRONISED;
    JpegIrregularity verdict = walk_span(decoder, terrain, index, &walked, true, first_block);
    return walked.exit == claimed.exit && walked.blocks == claimed.blocks ? verdict
                                                                          : JPEG_UNSYNCHRONISED;
}
