/* Finds a match for every position of the filtered rows. A block goes through a span in rounds of
 * one position a thread: all look up, and then all enter their positions, of which the latest wins.
 * So the result does not depend on the order of threads. */
#pragma once

#include "kernels/png_encode/scratch.h"
#include "kernels/png_encode/symbols.h"

enum {
    SEARCH_THREADS = 512,
    SPAN_BYTES = 32768,
    HISTORY_BYTES = 24576, /* entered before a span; older positions would be overwritten */
    HASH_ENTRIES = 6000,   /* two tables of these fill shared memory */
    LONG_KEY_BYTES = 12,
    MIN_MATCH_BYTES = 4,
    BITS_SAVED_BY_A_BYTE = 3,
};

/* The latest position with each hash of 6 bytes, and of 12. Starts zeroed. */
typedef struct {
    uint32_t latest[2 * HASH_ENTRIES];
} MatchTables;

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

/* Positions too near the end for a key, or past it, share the first entries. */
PORTABLE MatchKeys keys_at(const PngEncoding *encoding, const uint8_t *filtered,
                           uint32_t position) {
    MatchKeys keys = {0, HASH_ENTRIES};
    if (position + LONG_KEY_BYTES > encoding->filtered_bytes)
        return keys;
    const uint32_t hash = mix_word(0, word_at(filtered, position));
    const uint32_t second = word_at(filtered, position + 4);
    keys.short_entry += hash_entry(mix_word(hash, second & 0xffff));
    keys.long_entry +=
        hash_entry(mix_word(mix_word(hash, second), word_at(filtered, position + 8)));
    return keys;
}

PORTABLE void enter_position(MatchTables *tables, MatchKeys keys, uint32_t position) {
    shared_max(&tables->latest[keys.short_entry], position);
    shared_max(&tables->latest[keys.long_entry], position);
}

PORTABLE void try_distance(Match *best, const uint8_t *filtered, uint32_t position, uint32_t limit,
                           uint32_t distance) {
    if (distance == 0 || distance > least(position, MAX_DISTANCE) || best->length == limit)
        return;
    uint32_t length = 0;
    while (length < limit) {
        const uint32_t difference =
            word_at(filtered, position + length) ^ word_at(filtered, position + length - distance);
        if (difference != 0) {
            length += lowest_bit(difference) / 8;
            break;
        }
        length += 4;
    }
    length = least(length, limit);
    const int32_t worth = (int32_t)(BITS_SAVED_BY_A_BYTE * length - highest_bit(distance));
    if (length >= MIN_MATCH_BYTES && worth > best->worth) {
        const Match better = {length, distance, worth};
        *best = better;
    }
}

/* A match ends with its strip, so that strips can be parsed independently. */
PORTABLE void find_match(const PngEncoding *encoding, const PngScratch *scratch,
                         const MatchTables *tables, MatchKeys keys, uint32_t position) {
    const uint32_t limit =
        least(PNG_STRIP_BYTES - position % PNG_STRIP_BYTES, encoding->filtered_bytes - position);
    const uint8_t *filtered = scratch->filtered;
    Match best = {0, 0, INT32_MIN};
    try_distance(&best, filtered, position, limit, 1);
    try_distance(&best, filtered, position, limit, encoding->pixel_bytes);
    try_distance(&best, filtered, position, limit, encoding->row_bytes);
    try_distance(&best, filtered, position, limit, position - tables->latest[keys.short_entry]);
    try_distance(&best, filtered, position, limit, position - tables->latest[keys.long_entry]);
    scratch->lengths[position] = (uint8_t)best.length;
    scratch->distances[position] = (uint16_t)best.distance;
}
