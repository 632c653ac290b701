/* The third and fifth passes: a run's symbols as binary decisions, which are first counted and then
 * written out with their probabilities. A warp takes a macroblock, and a thread one of its blocks.
 */
#pragma once

#include "kernels/vp8_encode/scratch.h"

enum { SPELLING_THREADS = RUN_MACROBLOCKS * MACROBLOCK_THREADS, TOKEN_COUNT_BITS = 19 };

/* Scattered stores are slow, so a run with no more than these goes through shared memory. */
enum { STAGED_DECISIONS = 14 << 10 };

/* One word, so that one running sum serves both. */
PORTABLE uint32_t pack_counts(Decisions counts) {
    return counts.modes << TOKEN_COUNT_BITS | counts.tokens;
}

PORTABLE Decisions unpack_counts(uint32_t word) {
    Decisions counts = {word >> TOKEN_COUNT_BITS, word % (1 << TOKEN_COUNT_BITS)};
    return counts;
}

PORTABLE bool is_skipped(const Step *step, const Choices *choices) {
    return !step->vp8_encoding.is_plain && choices->nonzero % (1 << PIXEL_BLOCKS) == 0 &&
           choices->ends[VP8_Y2_BLOCK] == 0;
}

/* The threads' parts follow each other in the order of section 19.3. */
SPECIALISED void spell_modes(Vp8Sink *sink, void *context, const Step *step, RunPlace place,
                             uint32_t part) {
    const Macroblock *own = macroblock_at(step, place.x, place.y);
    const Choices *choices = &own->choices;
    const uint32_t block = part - 1;
    if (part == 0) {
        if (!step->vp8_encoding.is_plain) {
            vp8_spell_segment(sink, context, own->segment);
            sink(context, VP8_SKIP_SLOT, is_skipped(step, choices));
        }
        vp8_spell_luma_mode(sink, context, choices->luma_mode);
    } else if (block == VP8_LUMA_BLOCKS) {
        vp8_spell_chroma_mode(sink, context, choices->chroma_mode);
    } else if (block < VP8_LUMA_BLOCKS && choices->luma_mode == VP8_SPLIT) {
        const uint32_t above =
            block >= 4    ? choices->block_modes[block - 4]
            : place.y > 0 ? (own - step->vp8_encoding.across)->choices.block_modes[block + 12]
                          : 0;
        const uint32_t left = block % 4 > 0 ? choices->block_modes[block - 1]
                              : place.x > 0 ? own[-1].choices.block_modes[block + 3]
                                            : 0;
        vp8_spell_block_mode(sink, context,
                             ((const Vp8Tables *)step->table)->modes.of_zero[above][left],
                             choices->block_modes[block]);
    }
}

SPECIALISED void spell_tokens(Vp8Sink *sink, void *context, const Step *step, RunPlace place,
                              uint32_t part) {
    const Macroblock *own = macroblock_at(step, place.x, place.y);
    const Choices *choices = &own->choices;
    const bool is_split = choices->luma_mode == VP8_SPLIT;
    if (part >= VP8_BLOCKS || (part == 0 && is_split) || is_skipped(step, choices))
        return;
    const uint32_t block = part == 0 ? (uint32_t)VP8_Y2_BLOCK : part - 1;
    const uint32_t plane =
        is_split && block < VP8_LUMA_BLOCKS ? (uint32_t)VP8_PLANE_LUMA : whole_plane_of(block);
    vp8_spell_block(sink, context, plane, own->levels[block].at, choices->ends[block],
                    choices->contexts[block]);
}

/* For each slot, its ones in the high half and its zeros in the low. */
typedef struct {
    uint32_t of[VP8_FITTED_SLOTS];
} RunCounts;

typedef struct {
    RunCounts *counts;
    uint32_t decisions;
} Counter;

SPECIALISED void count_decision(void *context, uint32_t slot, bool bit) {
    Counter *counter = (Counter *)context;
    counter->decisions++;
    if (slot < VP8_FITTED_SLOTS)
        shared_add(&counter->counts->of[slot], bit ? 1 << 16 : 1);
}

SPECIALISED void count_run(const Step *step, uint32_t run, RunCounts *counts) {
    uint32_t firsts[PER_THREAD(SPELLING_THREADS)];
    EACH_THREAD (thread, SPELLING_THREADS) {
        for (uint32_t slot = thread; slot < VP8_FITTED_SLOTS; slot += SPELLING_THREADS)
            counts->of[slot] = 0;
    }
    EACH_THREAD (thread, SPELLING_THREADS) {
        const RunPlace place = place_in_run(step, run, thread / MACROBLOCK_THREADS);
        Counter modes = {counts, 0}, tokens = {counts, 0};
        if (place.exists) {
            spell_modes(count_decision, &modes, step, place, thread % MACROBLOCK_THREADS);
            spell_tokens(count_decision, &tokens, step, place, thread % MACROBLOCK_THREADS);
        }
        const Decisions own = {modes.decisions, tokens.decisions};
        firsts[OWN(thread)] = pack_counts(own);
    }
    const Decisions total = unpack_counts(SUM_EARLIER_THREADS(firsts, SPELLING_THREADS));
    const Vp8Scratch scratch = vp8_scratch(step);
    EACH_THREAD (thread, SPELLING_THREADS) {
        const RunPlace place = place_in_run(step, run, thread / MACROBLOCK_THREADS);
        if (place.exists)
            macroblock_at(step, place.x, place.y)->first_decisions[thread % MACROBLOCK_THREADS] =
                firsts[OWN(thread)];
        for (uint32_t half = thread; half < 2 * VP8_FITTED_SLOTS; half += SPELLING_THREADS) {
            const uint32_t count = counts->of[half / 2] >> half % 2 * 16 & 0xffff;
            if (count > 0)
                shared_add(&scratch.frame->counts[half / 2][half % 2], count);
        }
        if (thread == 0) {
            scratch.runs[run] = total;
            shared_add(&scratch.rows[place.y].count.modes, total.modes);
            shared_add(&scratch.rows[place.y].count.tokens, total.tokens);
        }
    }
}

typedef struct {
    const uint8_t *probabilities;
    Decision *next;
} Writer;

PORTABLE Decision decision_of(uint32_t of_zero, bool bit) {
    return (Decision)(bit ? 2 * (256 - of_zero) + 1 : 2 * of_zero);
}

SPECIALISED void write_decision(void *context, uint32_t slot, bool bit) {
    Writer *writer = (Writer *)context;
    *writer->next++ = decision_of(
        slot < VP8_FITTED_SLOTS ? writer->probabilities[slot] : slot - VP8_FITTED_SLOTS, bit);
}

typedef struct __attribute__((aligned(16))) {
    uint8_t probabilities[sizeof(((Frame *)0)->probabilities)];
    Decisions earlier; /* in the row */
    Decision staged[STAGED_DECISIONS];
} RunWriter;

PORTABLE uint32_t partition_of_row(const Step *step, uint32_t y) {
    return 1 + y % step->vp8_encoding.token_partitions;
}

PORTABLE Decision *partition_start(const Step *step, uint32_t partition) {
    const Vp8Scratch scratch = vp8_scratch(step);
    return scratch.decisions +
           (size_t)scratch.frame->encoders[partition].first_group * GROUP_DECISIONS;
}

SPECIALISED void write_run(const Step *step, uint32_t run, RunWriter *shared) {
    if (!decisions_fit(step))
        return;
    const Vp8Scratch scratch = vp8_scratch(step);
    EACH_THREAD (thread, SPELLING_THREADS) {
        for (uint32_t slot = thread; slot < VP8_FITTED_SLOTS; slot += SPELLING_THREADS)
            shared->probabilities[slot] = scratch.frame->probabilities[slot];
        if (thread == 0)
            shared->earlier = scratch.rows[place_in_run(step, run, 0).y].first;
    }
    EACH_THREAD (thread, SPELLING_THREADS) {
        if (thread < run % runs_across(&step->vp8_encoding)) {
            shared_add(&shared->earlier.modes, scratch.runs[run - 1 - thread].modes);
            shared_add(&shared->earlier.tokens, scratch.runs[run - 1 - thread].tokens);
        }
    }
    const Decisions counts = scratch.runs[run];
    const bool is_staged = counts.modes + counts.tokens <= STAGED_DECISIONS;
    Decision *modes = partition_start(step, 0) + shared->earlier.modes;
    Decision *tokens = partition_start(step, partition_of_row(step, place_in_run(step, run, 0).y)) +
                       shared->earlier.tokens;
    EACH_THREAD (thread, SPELLING_THREADS) {
        const RunPlace place = place_in_run(step, run, thread / MACROBLOCK_THREADS);
        const uint32_t part = thread % MACROBLOCK_THREADS;
        if (!place.exists)
            continue;
        const Decisions first =
            unpack_counts(macroblock_at(step, place.x, place.y)->first_decisions[part]);
        Writer writer = {shared->probabilities, (is_staged ? shared->staged : modes) + first.modes};
        spell_modes(write_decision, &writer, step, place, part);
        writer.next = (is_staged ? shared->staged + counts.modes : tokens) + first.tokens;
        spell_tokens(write_decision, &writer, step, place, part);
    }
    EACH_THREAD (thread, SPELLING_THREADS) {
        for (uint32_t at = thread; is_staged && at < counts.modes + counts.tokens;
             at += SPELLING_THREADS)
            *(at < counts.modes ? modes + at : tokens + (at - counts.modes)) = shared->staged[at];
    }
}
