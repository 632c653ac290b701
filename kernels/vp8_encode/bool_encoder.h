/* The sixth pass: the boolean entropy coder (RFC 6386, section 7), in a thread for each partition.
 */
#pragma once

#include "kernels/vp8_encode/decisions.h"

enum { CODING_THREADS = 32, GROUPS_BETWEEN_LOOKS = 8, PAIR_BITS = 16, RANGE_BITS = 8 };

typedef struct {
    FourWords vectors[GROUP_DECISIONS * sizeof(Decision) / sizeof(FourWords)];
} DecisionGroup;

/* The section's split, arranged so that the next range is a product, a bit scan and a shift away.
 */
SPECIALISED void encode_decision(BoolEncoder *encoder, uint32_t decision) {
    const uint32_t bit = decision & 1, share = decision >> 1;
    const uint32_t scaled = encoder->range * share + (256 - share - bit);
    const uint32_t top = highest_bit(scaled), shift = 15 - top;
    encoder->low = (encoder->low + bit * (encoder->range - (scaled >> 8))) << shift;
    encoder->range = (scaled & 0xff00) << 7 >> top;
    encoder->pending_bits += shift;
}

SPECIALISED void shift_out_pair(BoolEncoder *encoder, Decision *pairs) {
    encoder->pending_bits -= PAIR_BITS;
    const uint32_t kept = encoder->pending_bits + RANGE_BITS,
                   pair = (uint32_t)(encoder->low >> kept);
    encoder->low -= (uint64_t)pair << kept;
    const uint32_t settled = encoder->last_pair + (pair >> PAIR_BITS);
    encoder->last_pair = pair & 0xffff;
    if (encoder->pairs > 0)
        pairs[encoder->pairs - 1] = (Decision)settled;
    if (settled >> PAIR_BITS) {
        for (Decision *earlier = pairs + encoder->pairs - 2; ++*earlier == 0;)
            earlier--;
    }
    encoder->pairs++;
}

/* Four decisions add at most 28 bits. */
SPECIALISED void encode_group(BoolEncoder *encoder, const DecisionGroup *group, Decision *pairs) {
    UNROLLED
    for (uint32_t word = 0; word < GROUP_DECISIONS / 2; word++) {
        const uint32_t two = group->vectors[word / 4].words[word % 4];
        encode_decision(encoder, two & 0xffff);
        encode_decision(encoder, two >> 16);
        ROLLED
        while (word % 2 == 1 && encoder->pending_bits >= PAIR_BITS)
            shift_out_pair(encoder, pairs);
    }
}

/* Decoders read up to two bytes ahead. */
SPECIALISED void end_partition(BoolEncoder *encoder, Decision *pairs) {
    encoder->bytes = 2 * encoder->pairs + (encoder->pending_bits + 7) / 8 + 2;
    ROLLED
    while (2 * encoder->pairs < encoder->bytes + 2) {
        encoder->low <<= PAIR_BITS;
        encoder->pending_bits += PAIR_BITS;
        shift_out_pair(encoder, pairs);
    }
}

/* Returns whether it needs another turn. Each group is loaded while the one before it is coded. */
SPECIALISED bool encode_partitions(const Step *step, TurnClock turn) {
    if (!decisions_fit(step))
        return false;
    const Vp8Scratch scratch = vp8_scratch(step);
    Decision *decisions = scratch.decisions;
    assume_global(decisions);
    const DecisionGroup *groups = (const DecisionGroup *)decisions;
    const uint32_t partitions = 1 + step->vp8_encoding.token_partitions;
    BoolEncoder encoders[PER_THREAD(CODING_THREADS)];
    DecisionGroup loaded[PER_THREAD(CODING_THREADS)];
    EACH_THREAD (thread, CODING_THREADS) {
        const BoolEncoder encoder = encoders[OWN(thread)] =
            scratch.frame->encoders[least(thread, partitions - 1)];
        loaded[OWN(thread)] = groups[least(encoder.next_group, encoder.end_group - 1)];
    }
    bool goes_on;
    do {
        goes_on = false;
        EACH_THREAD_THEN_ANY (thread, CODING_THREADS, goes_on) {
            BoolEncoder *encoder = &encoders[OWN(thread)];
            Decision *pairs = decisions + (size_t)encoder->first_group * GROUP_DECISIONS;
            if (thread >= partitions || encoder->bytes > 0)
                continue;
            ROLLED
            for (int left = GROUPS_BETWEEN_LOOKS;
                 left > 0 && encoder->next_group < encoder->end_group; left--) {
                const DecisionGroup group = loaded[OWN(thread)];
                loaded[OWN(thread)] = groups[least(++encoder->next_group, encoder->end_group - 1)];
                encode_group(encoder, &group, pairs);
            }
            if (encoder->next_group == encoder->end_group)
                end_partition(encoder, pairs);
            else
                goes_on = true;
        }
    } while (goes_on && !turn_is_over(&turn));
    EACH_THREAD (thread, CODING_THREADS) {
        if (thread < partitions)
            scratch.frame->encoders[thread] = encoders[OWN(thread)];
    }
    return goes_on;
}
