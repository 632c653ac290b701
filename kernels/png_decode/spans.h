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

/* Each code waits for the one before, and the threads of a warp meet all kinds at once. So a length
 * and its distance are two steps like any other, with no branch. A thread that has arrived, or
 * needs a search, marks time until the end of a burst. */
enum { BURST_CODES = 4 };

typedef struct {
    BitReader reader;
    CodeEntry flags; /* of all so far */
    bool wants_distance;
    uint32_t place;  /* of the next token */
    uint32_t length; /* of the match that wants its distance */
    bool reached_too_far;
} TokenWalk;

/* Where a walk ends. One that only counts bytes goes on past the end of the
 * block, which a wrong walk may only have imagined. */
typedef struct {
    uint32_t end;
    bool spells;
    Tile *tile;
    uint32_t reach; /* how far back a match at the tile's first cell may go */
    uint32_t max_distance;
} Course;

/* Any token that starts before this fits. */
enum { LAST_PLACE = TILE_CELLS - LONGEST_MATCH };

SPECIALISED bool goes_on(Course course, const TokenWalk *walk) {
    const bool must_stop = course.spells && ((walk->place > LAST_PLACE) |
                                             ((walk->flags & (ENDS_BLOCK | IS_BAD)) != 0));
    return walk->wants_distance | ((walk->reader.position < course.end) & !must_stop);
}

SPECIALISED void take_code(Course course, CodeEntry entry, uint32_t after_window, TokenWalk *walk) {
    const uint32_t number = entry_number(entry, walk->reader.window);
    const bool is_literal = entry & IS_LITERAL, was_wanted = walk->wants_distance;
    reader_skip(&walk->reader, entry, after_window);
    walk->flags |= entry;
    walk->wants_distance = entry & WANTS_DISTANCE;
    if (!course.spells) {
        walk->place += was_wanted ? 0 : is_literal ? 1 : number;
        return;
    }
    const bool is_match = was_wanted && !walk->wants_distance;
    const uint32_t cell = is_literal ? BYTE_CELL + number : POINTER_TO_TILE + walk->place - number;
    if (is_literal || is_match)
        course.tile->cells[walk->place] = (uint16_t)cell;
    if (is_match)
        note_match(course.tile, walk->place);
    walk->reached_too_far |=
        is_match && number > least(course.reach + walk->place, course.max_distance);
    walk->place += is_match ? walk->length : is_literal;
    walk->length = was_wanted ? walk->length : number;
}

SPECIALISED TokenWalk walk_tokens(const Inflater *inflater, uint32_t position, uint32_t place,
                                  Course course) {
    TokenWalk walk = {reader_at(inflater->words, position), 0, false, place, 0, false};
    for (;;) {
        CodeEntry entry = 0;
        UNROLLED
        for (int32_t count = 0; count < BURST_CODES; count++) {
            const uint32_t after_window = bits_after_window(&walk.reader);
            const CodeEntry found =
                inflater->codes.lookup[code_entry_index(walk.reader.window, walk.wants_distance)];
            entry = goes_on(course, &walk) ? found : 0;
            take_code(course, entry, after_window, &walk);
        }
        if (!goes_on(course, &walk))
            return walk;
        if (entry % 32 == 0)
            take_code(course,
                      search_entry(&inflater->codes,
                                   walk.wants_distance ? CODE_OF_DISTANCES : CODE_OF_LITERALS,
                                   walk.reader.window, MAX_CODE_BITS),
                      bits_after_window(&walk.reader), &walk);
    }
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
            if (!is_stale[OWN(thread)])
                continue;
            const Course counting = {span_end(spans, thread), false, NULL, 0, 0};
            const TokenWalk walked = walk_tokens(inflater, walks[OWN(thread)].entry, 0, counting);
            inflater->span_exits[thread] = walked.reader.position;
            walks[OWN(thread)].bytes = walked.place;
            walks[OWN(thread)].stops = walked.flags & (ENDS_BLOCK | IS_BAD);
        }
    }
}

/* The span in which the tile ends says where. Returns whether there was a match. */
PORTABLE bool spell_span(Inflater *inflater, uint32_t position, uint32_t end, uint32_t place,
                         uint32_t reach, bool is_last) {
    const Course spelling = {end, true, &inflater->tile, reach, inflater->progress.max_distance};
    const TokenWalk walked = walk_tokens(inflater, position, place, spelling);
    if (walked.reached_too_far || (walked.flags & IS_BAD))
        shared_max(&inflater->progress.verdict, PNG_BAD_CODE);
    if (is_last || walked.place > LAST_PLACE) {
        inflater->tile_end = walked.place;
        inflater->tile_exit = walked.reader.position;
        inflater->ends_block = walked.flags & (ENDS_BLOCK | IS_BAD);
    }
    return walked.flags & WANTS_DISTANCE;
}

PORTABLE void note_tile(Inflater *inflater, Spans spans, uint32_t rounds) {
    PngProgress *progress = &inflater->progress;
    const uint32_t bits = inflater->tile_exit - spans.start;
    const uint32_t bytes = inflater->tile_end - progress->written % OWN_CELLS;
    progress->position += bits;
    progress->rounds += rounds;
    if (!inflater->ends_block || bytes > TILE_CELLS / 8)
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
        if (thread < count && place <= LAST_PLACE)
            has_matches |= spell_span(inflater, walks[OWN(thread)].entry, span_end(spans, thread),
                                      place, reach, thread == count - 1);
    }
    EACH_THREAD_THEN_ANY (thread, INFLATER_THREADS, has_matches) {
        if (thread == 0)
            note_tile(inflater, spans, rounds);
    }
    return has_matches;
}
