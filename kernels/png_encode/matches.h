/* Finds a match for every position of the filtered rows. A block goes through a span in rounds of
 * one position a thread: all look up, and then all enter their positions, of which the latest wins.
 * So the result does not depend on the order of threads. */
#pragma once

#include "kernels/block.h"
#include "kernels/png_encode/scratch.h"
#include "kernels/png_encode/symbols.h"

enum {
    SEARCH_THREADS = 512,
    SPAN_BYTES = 32768,
    HISTORY_BYTES = 24576, /* entered before a span; older positions would be overwritten */
    HASH_ENTRIES = 6000,   /* two tables of these fill shared memory */
    LONG_KEY_BYTES = 12,
    MIN_MATCH_BYTES = 4,
    LONG_STEP_WORDS = 6,
    GOOD_MATCH_BYTES = 16, /* a match of this length ends the search */
    BITS_SAVED_BY_A_BYTE = 3,
};

/* The previous byte, pixel and row are tried at every position. Long runs of them are measured on a
 * bit for each byte that differs, which is made for a few rounds and the strip after them. */
enum {
    NEAR_DISTANCES = 3,
    COMPARED_BYTES = 4 * SEARCH_THREADS,
    COMPARED_WORDS = COMPARED_BYTES / 32 + 4
};

typedef struct {
    /* The latest position with each hash of 6 bytes, and of 12. */
    uint32_t latest[2 * HASH_ENTRIES];
    uint32_t differences[NEAR_DISTANCES][COMPARED_WORDS];
} MatchTables;

enum { NO_KEY = 2 * HASH_ENTRIES };

typedef struct {
    uint32_t short_entry, long_entry;
} MatchKeys;

typedef struct {
    uint32_t length, distance;
    int32_t worth;
} Match;

PORTABLE uint32_t span_count(const PngEncoding *encoding) {
    return (encoding->filtered_bytes + SPAN_BYTES - 1) / SPAN_BYTES;
}

PORTABLE uint32_t history_start(uint32_t span) {
    return span == 0 ? 0 : span * SPAN_BYTES - HISTORY_BYTES;
}

PORTABLE uint32_t span_end(const PngEncoding *encoding, uint32_t span) {
    return least((span + 1) * SPAN_BYTES, encoding->filtered_bytes);
}

PORTABLE uint32_t mix_word(uint32_t hash, uint32_t word) {
    return ((hash ^ hash >> 15) + word) * 0x9e3779b1u;
}

PORTABLE uint32_t hash_entry(uint32_t hash) {
    return (uint32_t)((uint64_t)hash * HASH_ENTRIES >> 32);
}

/* Positions too near the end for a key, or past it, have none. Nor have those in a run of one byte,
 * which the previous byte matches best, and which would all contend for one entry. */
PORTABLE MatchKeys keys_at(const PngEncoding *encoding, const uint8_t *filtered,
                           uint32_t position) {
    MatchKeys keys = {NO_KEY, NO_KEY};
    if (position + LONG_KEY_BYTES > encoding->filtered_bytes)
        return keys;
    const uint32_t first = word_at(filtered, position), second = word_at(filtered, position + 4);
    const uint32_t third = word_at(filtered, position + 8), run = pick_bytes(first, 0, 0);
    if (((first ^ run) | (second ^ run) | (third ^ run)) == 0)
        return keys;
    const uint32_t hash = mix_word(0, first);
    keys.short_entry = hash_entry(mix_word(hash, second & 0xffff));
    keys.long_entry = HASH_ENTRIES + hash_entry(mix_word(mix_word(hash, second), third));
    return keys;
}

PORTABLE void enter_position(MatchTables *tables, MatchKeys keys, uint32_t position) {
    if (keys.short_entry == NO_KEY)
        return;
    shared_max(&tables->latest[keys.short_entry], position);
    shared_max(&tables->latest[keys.long_entry], position);
}

PORTABLE uint32_t near_distance(const PngEncoding *encoding, uint32_t index) {
    return index == 0 ? 1 : index == 1 ? encoding->pixel_bytes : encoding->row_bytes;
}

/* A bit for each byte that is not zero. */
PORTABLE uint32_t nonzero_bytes(uint32_t word) {
    return ((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080) * 0x00204081 >> 28;
}

/* From `start`, which is a multiple of COMPARED_BYTES. Bits that no match may use are arbitrary. */
PORTABLE void compare_near(const PngEncoding *encoding, const uint8_t *filtered, uint32_t start,
                           uint32_t thread, MatchTables *tables) {
    const uint32_t index = thread / COMPARED_WORDS, first = start + thread % COMPARED_WORDS * 32;
    if (index >= NEAR_DISTANCES || first >= encoding->filtered_bytes)
        return;
    const uint32_t distance = near_distance(encoding, index);
    uint32_t differences = 0;
    UNROLLED
    for (uint32_t offset = 0; offset < 32; offset += 4) {
        const uint32_t at = first + offset, missing = at < distance ? least(distance - at, 3) : 0;
        const uint32_t earlier = word_at(filtered, at < distance ? 0 : at - distance)
                                 << 8 * missing;
        differences |= nonzero_bytes(*(const AnyWord *)(filtered + at) ^ earlier) << offset;
    }
    tables->differences[index][thread % COMPARED_WORDS] = differences;
}

PORTABLE uint32_t near_length(const uint32_t *differences, uint32_t position, uint32_t limit) {
    const uint32_t *word = differences + position % COMPARED_BYTES / 32;
    uint32_t length = 0, bits = *word >> position % 32;
    for (uint32_t next = 32 - position % 32; bits == 0 && next < limit; next += 32) {
        length = next;
        bits = *++word;
    }
    return bits == 0 ? limit : least(length + lowest_bit(bits), limit);
}

/* Among the first few words. A round lasts as long as its longest match, so they load at once. */
SPECIALISED uint32_t equal_bytes(const uint8_t *filtered, uint32_t position, uint32_t distance, uint32_t words) {
    const AnyWord *own = (const AnyWord *)filtered + position / 4, *earlier = (const AnyWord *)filtered + (position - distance) / 4;
    uint32_t first = words, differing = 1;
    UNROLLED
    for (uint32_t word = words; word-- > 0;) {
        const uint32_t difference = funnel_right(own[word + 1], own[word], 8 * position) ^ funnel_right(earlier[word + 1], earlier[word], 8 * (position - distance));
        first = difference != 0 ? word : first;
        differing = difference != 0 ? difference : differing;
    }
    return 4 * first + lowest_bit(differing) / 8;
}

/* Most candidates differ at the last byte that would make them the best, so that is tried first. */
PORTABLE uint32_t far_length(const Match *best, const uint8_t *filtered, uint32_t position,
                             uint32_t limit, uint32_t distance) {
    const int32_t to_beat = best->worth + (int32_t)highest_bit(distance);
    const uint32_t needed =
        (uint32_t)clamp32(to_beat / BITS_SAVED_BY_A_BYTE + 1, MIN_MATCH_BYTES, INT32_MAX);
    if (needed > limit ||
        filtered[position + needed - 1] != filtered[position + needed - 1 - distance])
        return 0;
    uint32_t length = equal_bytes(filtered, position, distance, 2);
    for (uint32_t tried = 8; length == tried && tried < limit; tried += 4 * LONG_STEP_WORDS)
        length += equal_bytes(filtered, position + tried, distance, LONG_STEP_WORDS);
    return least(length, limit);
}

PORTABLE bool is_worth_trying(const Match *best, uint32_t position, uint32_t limit,
                              uint32_t distance) {
    return distance - 1 < least(position, MAX_DISTANCE) &&
           best->length < least(limit, GOOD_MATCH_BYTES);
}

PORTABLE void offer_match(Match *best, uint32_t length, uint32_t distance) {
    const Match offered = {length, distance,
                           (int32_t)(BITS_SAVED_BY_A_BYTE * length - highest_bit(distance))};
    if (length >= MIN_MATCH_BYTES && offered.worth > best->worth)
        *best = offered;
}

/* A match ends with its strip, so that strips can be parsed independently. */
PORTABLE void find_match(const PngEncoding *encoding, const PngScratch *scratch,
                         const MatchTables *tables, MatchKeys keys, uint32_t position) {
    const uint32_t limit =
        least(PNG_STRIP_BYTES - position % PNG_STRIP_BYTES, encoding->filtered_bytes - position);
    const uint8_t *filtered = scratch->filtered;
    Match best = {0, 0, INT32_MIN};
    UNROLLED
    for (uint32_t index = 0; index < NEAR_DISTANCES; index++) {
        const uint32_t distance = near_distance(encoding, index);
        if (is_worth_trying(&best, position, limit, distance))
            offer_match(&best, near_length(tables->differences[index], position, limit), distance);
    }
    UNROLLED
    for (uint32_t index = 0; index < 2 && keys.short_entry != NO_KEY; index++) {
        const uint32_t distance =
            position - tables->latest[index == 0 ? keys.short_entry : keys.long_entry];
        if (is_worth_trying(&best, position, limit, distance))
            offer_match(&best, far_length(&best, filtered, position, limit, distance), distance);
    }
    scratch->lengths[position] = (uint8_t)best.length;
    scratch->distances[position] = (uint16_t)best.distance;
}

/* For all threads. `tables` is in shared memory. */
PORTABLE void search_span(const Step *step, uint32_t span, MatchTables *tables) {
    const PngEncoding encoding = step->png_encoding;
    const PngScratch scratch = png_scratch(step);
    const uint32_t start = span * SPAN_BYTES, end = span_end(&encoding, span);
    EACH_THREAD (thread, SEARCH_THREADS) {
        for (uint32_t entry = thread; entry < 2 * HASH_ENTRIES; entry += SEARCH_THREADS)
            tables->latest[entry] = 0;
    }
    MatchKeys keys[PER_THREAD(SEARCH_THREADS)];
    for (uint32_t round = start; round < end; round += SEARCH_THREADS) {
        EACH_THREAD (thread, SEARCH_THREADS) {
            if (round > start)
                enter_position(tables, keys[OWN(thread)], round - SEARCH_THREADS + thread);
            for (uint32_t at = history_start(span) + thread; round == start && at < start;
                 at += SEARCH_THREADS)
                enter_position(tables, keys_at(&encoding, scratch.filtered, at), at);
            if (round % COMPARED_BYTES == 0)
                compare_near(&encoding, scratch.filtered, round, thread, tables);
            keys[OWN(thread)] = keys_at(&encoding, scratch.filtered, round + thread);
        }
        EACH_THREAD (thread, SEARCH_THREADS) {
            if (round + thread < end)
                find_match(&encoding, &scratch, tables, keys[OWN(thread)], round + thread);
        }
    }
}
