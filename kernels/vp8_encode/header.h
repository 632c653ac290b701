/* The fourth pass, in one thread block: fits the probabilities to the counts, spells the frame's
 * header (RFC 6386, section 19.2), and gives each row its place among the decisions. */
#pragma once

#include "kernels/vp8_encode/decisions.h"

enum {
    HEADER_THREADS = 256,
    THREAD_SLOTS = (VP8_TOKEN_SLOTS + HEADER_THREADS - 1) / HEADER_THREADS,
    PROBABILITY_BITS = 8,
    MAX_OPENING_DECISIONS = 192,
    /* It leaves the encoder as it is. */
    CERTAINTY = 2 * 256,
};

typedef struct {
    Decisions rows[MAX_MACROBLOCK_ROWS]; /* counts, and then places */
    uint8_t probabilities[VP8_FITTED_SLOTS];
    Decision opening[MAX_OPENING_DECISIONS]; /* what precedes the tokens' probabilities */
    uint32_t opening_count;
    uint64_t totals[VP8_MAX_PARTITIONS];
} HeaderState;

PORTABLE uint64_t cost_of_counts(const Vp8Tables *tables, uint32_t zeros, uint32_t ones,
                                 uint32_t of_zero) {
    return (uint64_t)zeros * tables->decision_costs[of_zero] +
           (uint64_t)ones * tables->decision_costs[256 - of_zero];
}

/* A token's probability changes only if that pays for saying so. */
PORTABLE uint8_t fit_probability(const Frame *frame, uint32_t slot) {
    const Vp8Tables *tables = &frame->tables;
    const uint32_t zeros = frame->counts[slot][0], ones = frame->counts[slot][1],
                   all = zeros + ones;
    const uint8_t fitted =
        (uint8_t)clamp64(all ? ((int64_t)zeros * 256 + all / 2) / all : 255, 1, 255);
    if (slot >= VP8_TOKEN_SLOTS)
        return fitted;
    const uint8_t usual = ((const uint8_t *)&tables->defaults)[slot],
                  of_keeping = ((const uint8_t *)&tables->updates)[slot];
    const uint64_t kept =
        cost_of_counts(tables, zeros, ones, usual) + cost_of_counts(tables, 1, 0, of_keeping);
    const uint64_t changed = cost_of_counts(tables, zeros, ones, fitted) +
                             cost_of_counts(tables, 0, 1, of_keeping) +
                             PROBABILITY_BITS * VP8_BIT_COST;
    return changed < kept ? fitted : usual;
}

PORTABLE Decision *put_literal(Decision *next, uint32_t value, uint32_t bits) {
    while (bits-- > 0)
        *next++ = decision_of(128, value >> bits & 1);
    return next;
}

/* After a flag that it is given, and before its sign. */
PORTABLE Decision *put_segment_value(Decision *next, uint32_t value, uint32_t bits) {
    return put_literal(next, (1u << bits | value) << 1, bits + 2);
}

PORTABLE Decision *put_segments(Decision *next, const Vp8Tables *tables,
                                const uint8_t *probabilities) {
    next = put_literal(next, 7, 3); /* a map follows, and values, which are absolute */
    for (int segment = 0; segment < VP8_SEGMENTS; segment++)
        next = put_segment_value(next, tables->quantiser_indices[segment], 7);
    for (int segment = 0; segment < VP8_SEGMENTS; segment++)
        next = put_segment_value(next, tables->filter_levels[segment], 6);
    for (int slot = VP8_SEGMENT_SLOT; slot < VP8_SKIP_SLOT; slot++)
        next =
            put_literal(next, 1u << PROBABILITY_BITS | probabilities[slot], 1 + PROBABILITY_BITS);
    return next;
}

PORTABLE void spell_opening(const Step *step, HeaderState *state) {
    const Vp8Encoding *encoding = &step->vp8_encoding;
    const Vp8Tables *tables = (const Vp8Tables *)step->table;
    Decision *next = put_literal(state->opening, 0, 2); /* BT.601, and samples need clamping */
    next = put_literal(next, !encoding->is_plain, 1);
    if (!encoding->is_plain)
        next = put_segments(next, tables, state->probabilities);
    next = put_literal(next, 0, 1); /* the normal loop filter */
    next = put_literal(next, tables->filter_levels[VP8_PLAIN_SEGMENT], 6);
    next = put_literal(next, 0, 3); /* at its softest */
    next = put_literal(next, 0, 1); /* its level does not depend on the mode */
    next = put_literal(next, highest_bit(encoding->token_partitions), 2);
    next = put_literal(next, tables->quantiser_indices[VP8_PLAIN_SEGMENT], 7);
    next = put_literal(next, 0, 5); /* for every plane */
    next = put_literal(next, 0, 1); /* no later frame uses the probabilities */
    state->opening_count = (uint32_t)(next - state->opening);
}

/* Returns how many decisions this thread's slots take. Writes them unless `next` is NULL. */
PORTABLE uint32_t spell_updates(const Vp8Tables *tables, const HeaderState *state, uint32_t thread,
                                Decision *next) {
    uint32_t count = 0;
    for (uint32_t slot = thread * THREAD_SLOTS;
         slot < least((thread + 1) * THREAD_SLOTS, VP8_TOKEN_SLOTS); slot++) {
        const bool changes =
            state->probabilities[slot] != ((const uint8_t *)&tables->defaults)[slot];
        if (next) {
            next[count] = decision_of(((const uint8_t *)&tables->updates)[slot], changes);
            put_literal(next + count + 1, state->probabilities[slot], changes * PROBABILITY_BITS);
        }
        count += changes ? 1 + PROBABILITY_BITS : 1;
    }
    return count;
}

/* A partition that overflows a row's place also overflows every capacity. */
PORTABLE void place_rows(const Step *step, HeaderState *state, uint32_t partition,
                         uint32_t header_decisions) {
    const Vp8Encoding *encoding = &step->vp8_encoding;
    uint64_t total = partition == 0 ? header_decisions : 0;
    for (uint32_t y = partition == 0 ? 0 : partition - 1; y < encoding->down;
         y += partition == 0 ? 1 : encoding->token_partitions) {
        uint32_t *row = partition == 0 ? &state->rows[y].modes : &state->rows[y].tokens;
        const uint32_t count = *row;
        *row = (uint32_t)total;
        total += count;
    }
    state->totals[partition] = total;
}

/* Even an empty partition has room for the encoder's last bytes. */
PORTABLE uint64_t groups_before(const HeaderState *state, uint32_t partition) {
    uint64_t groups = 0;
    for (uint32_t earlier = 0; earlier < partition; earlier++)
        groups += state->totals[earlier] / GROUP_DECISIONS + 1;
    return groups;
}

PORTABLE void start_partition(const Vp8Scratch *scratch, const HeaderState *state,
                              uint32_t partition) {
    const uint32_t first = (uint32_t)groups_before(state, partition),
                   end = (uint32_t)groups_before(state, partition + 1);
    const BoolEncoder encoder = {{0, 0, 0, 0}, 255, first, first, end, 0};
    scratch->frame->encoders[partition] = encoder;
    for (size_t at = (size_t)first * GROUP_DECISIONS + state->totals[partition];
         at < (size_t)end * GROUP_DECISIONS; at++)
        scratch->decisions[at] = CERTAINTY;
}

SPECIALISED void write_frame_header(const Step *step, HeaderState *state) {
    const Vp8Encoding *encoding = &step->vp8_encoding;
    const Vp8Tables *tables = (const Vp8Tables *)step->table;
    const Vp8Scratch scratch = vp8_scratch(step);
    EACH_THREAD (thread, HEADER_THREADS) {
        for (uint32_t slot = thread; slot < VP8_FITTED_SLOTS; slot += HEADER_THREADS)
            scratch.frame->probabilities[slot] = state->probabilities[slot] =
                fit_probability(scratch.frame, slot);
        for (uint32_t y = thread; y < encoding->down; y += HEADER_THREADS)
            state->rows[y] = scratch.rows[y].count;
    }
    uint32_t firsts[PER_THREAD(HEADER_THREADS)];
    EACH_THREAD (thread, HEADER_THREADS) {
        firsts[OWN(thread)] = spell_updates(tables, state, thread, NULL);
        if (thread == HEADER_THREADS - 1)
            spell_opening(step, state);
    }
    const uint32_t updates_end = SUM_EARLIER_THREADS(firsts, HEADER_THREADS) + state->opening_count;
    const uint32_t skip_bits = encoding->is_plain ? 1 : 1 + PROBABILITY_BITS;
    const uint32_t partitions = 1 + encoding->token_partitions;
    EACH_THREAD (thread, HEADER_THREADS) {
        if (thread < partitions)
            place_rows(step, state, thread, updates_end + skip_bits);
    }
    const uint64_t groups = groups_before(state, partitions);
    EACH_THREAD (thread, HEADER_THREADS) {
        if (thread == 0)
            scratch.frame->groups = groups;
        if (groups > group_capacity(step))
            continue;
        for (uint32_t y = thread; y < encoding->down; y += HEADER_THREADS)
            scratch.rows[y].first = state->rows[y];
        if (thread < partitions)
            start_partition(&scratch, state, thread);
        if (thread < state->opening_count)
            scratch.decisions[thread] = state->opening[thread];
        spell_updates(tables, state, thread,
                      scratch.decisions + state->opening_count + firsts[OWN(thread)]);
        if (thread == 0)
            put_literal(scratch.decisions + updates_end,
                        encoding->is_plain
                            ? 0
                            : 1u << PROBABILITY_BITS | state->probabilities[VP8_SKIP_SLOT],
                        skip_bits);
    }
}
