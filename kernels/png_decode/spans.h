/* Fills a tile from a coded block. Nothing marks where a token starts, so each thread walks its
 * span from a guess, and again whenever the span before it turns out to end elsewhere. A wrong walk
 * soon falls into step with the true one. */
#pragma once

#include "kernels/png_decode/inflater.h"

/* Positions count from the first of the loaded words. */
typedef struct {
    uint32_t start, span_bits, count;
} Spans;

typedef struct {
    uint32_t entry, bytes;
    bool stops; /* at the end of the block, or at a bad code */
} SpanWalk;

/* Bits past the end of the tile or the block are walked in vain. The last of each is the guide. */
PORTABLE Spans plan_spans(const PngProgress *progress) {
    const uint32_t in_block = progress->position - progress->block_start;
    const uint32_t block_bits = progress->last_block_bits + progress->last_block_bits / 16;
    uint32_t bits = progress->tile_bits;
    if (in_block < block_bits)
        bits = least(bits, block_bits - in_block + block_bits / 16);
    Spans spans = {progress->position % 32, (bits + INFLATER_THREADS - 1) / INFLATER_THREADS, 0};
    spans.span_bits =
        (uint32_t)clamp32((int32_t)spans.span_bits, SHORTEST_SPAN_BITS, LONGEST_SPAN_BITS);
    spans.count = least(bits / spans.span_bits + 1, INFLATER_THREADS);
    return spans;
}

PORTABLE uint32_t span_end(Spans spans, uint32_t index) {
    return spans.start + (index + 1) * spans.span_bits;
}

/* Goes on past a stop, which a wrong walk may only have imagined. Returns where it leaves. */
PORTABLE uint32_t walk_tokens(const Inflater *inflater, uint32_t end, SpanWalk *walk) {
    uint32_t position = walk->entry, bytes = 0;
    bool stops = false;
    while (position < end) {
        const Token token = read_token(&inflater->codes, inflater->words, position);
        position += token.bits;
        bytes += token.bytes;
        stops |= token.bytes == 0;
    }
    walk->bytes = bytes;
    walk->stops = stops;
    return position;
}

/* For all threads, as are the rest. Returns how many spans are known to be on the true walk, up to
 * the first that stops. Each round adds one at least. */
PORTABLE uint32_t synchronise_spans(Inflater *inflater, Spans spans, SpanWalk *walks,
                                    uint32_t *rounds) {
    bool is_stale[PER_THREAD(INFLATER_THREADS)];
    for (*rounds = 0;; ++*rounds) {
        /* Twice the first span that is stale, or one more for one at which the tile must end. */
        uint32_t *event = &inflater->first_events[*rounds];
        EACH_THREAD (thread, INFLATER_THREADS) {
            SpanWalk *walk = &walks[OWN(thread)];
            const uint32_t entry = thread > 0 ? inflater->span_exits[thread - 1] : spans.start;
            is_stale[OWN(thread)] = thread < spans.count && entry != walk->entry;
            walk->entry = entry;
            if (is_stale[OWN(thread)] || walk->stops || thread == spans.count - 1)
                shared_min(event, 2 * thread + !is_stale[OWN(thread)]);
        }
        if (*event % 2 == 1 || *rounds == MAX_ROUNDS - 1)
            return (*event + 1) / 2;
        EACH_THREAD (thread, INFLATER_THREADS) {
            if (is_stale[OWN(thread)])
                inflater->span_exits[thread] =
                    walk_tokens(inflater, span_end(spans, thread), &walks[OWN(thread)]);
        }
    }
}

/* The span in which the tile ends says where. `reach` is how far back a match at the tile's first
 * cell may go. Returns whether there was a match. */
PORTABLE bool spell_span(Inflater *inflater, uint32_t position, uint32_t end, uint32_t place,
                         uint32_t reach, bool is_last) {
    const uint32_t max_distance = inflater->progress.max_distance;
    bool has_match = false, is_bad = false, ends_block = false;
    while (position < end) {
        const Token token = read_token(&inflater->codes, inflater->words, position);
        if (token.bytes == 0 || place + token.bytes > TILE_CELLS) {
            ends_block = token.bytes == 0;
            is_bad |= ends_block && token.value != END_OF_BLOCK;
            position += ends_block ? token.bits : 0;
            is_last = true;
            break;
        }
        if (token.is_match) {
            has_match = true;
            is_bad |= token.value > least(reach + place, max_distance);
            start_match(&inflater->tile, place, token.value);
        } else {
            inflater->tile.cells[place] = (uint16_t)(BYTE_CELL | token.value);
        }
        position += token.bits;
        place += token.bytes;
    }
    if (is_bad)
        shared_max(&inflater->progress.verdict, PNG_BAD_CODE);
    if (is_last) {
        inflater->tile_end = place;
        inflater->tile_exit = position;
        inflater->ends_block = ends_block;
    }
    return has_match;
}

PORTABLE void note_tile(Inflater *inflater, Spans spans, uint32_t rounds) {
    PngProgress *progress = &inflater->progress;
    const uint32_t bits = inflater->tile_exit - spans.start;
    const uint32_t bytes = inflater->tile_end - progress->written % OWN_CELLS;
    progress->position += bits;
    progress->rounds += rounds;
    if (!inflater->ends_block || bytes > STRIP_CELLS)
        progress->tile_bits = least(bits * (TILE_CELLS + TILE_CELLS / 16) / bytes, TILE_BITS);
    if (inflater->ends_block)
        end_block(progress);
}

/* Moves the position past the tile. Returns whether the tile has matches. */
PORTABLE bool spell_tile(const Inflation *inflation, Inflater *inflater) {
    const Spans spans = plan_spans(&inflater->progress);
    const uint32_t taken_up = inflater->progress.written % OWN_CELLS,
                   reach = inflater->progress.written - taken_up;
    SpanWalk walks[PER_THREAD(INFLATER_THREADS)];
    EACH_THREAD (thread, INFLATER_THREADS) {
        const SpanWalk unwalked = {UINT32_MAX, 0, false};
        walks[OWN(thread)] = unwalked;
        load_bits(inflation, spans.count * spans.span_bits, thread, inflater);
        inflater->span_exits[thread] = span_end(spans, thread);
        if (thread < MAX_ROUNDS)
            inflater->first_events[thread] = UINT32_MAX;
    }
    uint32_t rounds, places[PER_THREAD(INFLATER_THREADS)];
    const uint32_t count = synchronise_spans(inflater, spans, walks, &rounds);
    EACH_THREAD (thread, INFLATER_THREADS)
        places[OWN(thread)] = walks[OWN(thread)].bytes;
    SUM_EARLIER_THREADS(places, INFLATER_THREADS);
    bool has_matches = false;
    EACH_THREAD (thread, INFLATER_THREADS) {
        const uint32_t place = taken_up + places[OWN(thread)];
        if (thread < count && place <= TILE_CELLS)
            has_matches |= spell_span(inflater, walks[OWN(thread)].entry, span_end(spans, thread),
                                      place, reach, thread == count - 1);
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread == 0)
            note_tile(inflater, spans, rounds);
    }
    return in_any_thread(has_matches);
}
