/* What a thread block holds while it inflates one stream. */
#pragma once

#include "kernels/png_decode/tile.h"

/* A thread reads a span of bits. No token is as long as the shortest. */
enum { SHORTEST_SPAN_BITS = 64, LONGEST_SPAN_BITS = 256, MAX_ROUNDS = 32 };
enum { TILE_BITS = LONGEST_SPAN_BITS * INFLATER_THREADS, MARGIN_WORDS = 6 };

/* In shared memory. */
typedef struct {
    Tile tile;
    PngProgress progress;
    BlockCodes codes;
    uint32_t words[TILE_BITS / 32 + MARGIN_WORDS]; /* from the one that the position lies in */
    union {
        CodeCensus census;
        uint32_t span_exits[INFLATER_THREADS];
    };
    uint32_t first_events[MAX_ROUNDS];
    uint32_t header_end;
    uint8_t header_lengths[DISTANCE_CODES];
    uint32_t tile_end, tile_exit;
    bool ends_block;
} Inflater;

/* What stays the same through a turn. */
typedef struct {
    const uint8_t *stream;
    uint8_t *inflated;
    uint32_t stream_bytes, inflated_bytes;
} Inflation;

PORTABLE void load_bits(const Inflation *inflation, uint32_t bits, uint32_t thread,
                        Inflater *inflater) {
    const uint32_t first = inflater->progress.position / 32;
    const uint32_t count = bits / 32 + MARGIN_WORDS, last = (inflation->stream_bytes - 1) / 4;
    uint32_t loaded[TILE_BITS / 32 / INFLATER_THREADS + 1];
    UNROLLED
    for (uint32_t turn = 0; turn < sizeof loaded / sizeof *loaded; turn++)
        loaded[turn] =
            load_word((const uint32_t *)inflation->stream +
                      least(first + least(turn * INFLATER_THREADS + thread, count), last));
    UNROLLED
    for (uint32_t turn = 0; turn < sizeof loaded / sizeof *loaded; turn++) {
        if (turn * INFLATER_THREADS + thread < count)
            inflater->words[turn * INFLATER_THREADS + thread] = reverse_bits(loaded[turn], 32);
    }
}

PORTABLE void end_block(PngProgress *progress) {
    progress->place = progress->is_last_block ? AT_TRAILER : AT_BLOCK;
    progress->last_block_bits = progress->position - progress->block_start;
}
