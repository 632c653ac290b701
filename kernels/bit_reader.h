/* Reads codes from words whose first bit is the highest. */
#pragma once

#include "kernels/words.h"

PORTABLE uint32_t window_at(const uint32_t *words, uint32_t position) {
    const uint32_t *first = words + position / 32;
    return funnel_left(first[0], first[1], position);
}

typedef struct {
    const uint32_t *words;
    uint32_t position, window;
} BitReader;

PORTABLE BitReader reader_at(const uint32_t *words, uint32_t position) {
    BitReader reader = {words, position, window_at(words, position)};
    return reader;
}

/* Loaded before a lookup, so that one wait serves both. */
PORTABLE uint32_t bits_after_window(const BitReader *reader) {
    return window_at(reader->words + 1, reader->position);
}

/* By the count in the lowest five bits of a table's entry. */
PORTABLE void reader_skip(BitReader *reader, uint32_t entry, uint32_t after_window) {
    reader->window = funnel_left(reader->window, after_window, entry);
    reader->position += entry % 32;
}
