/* The sixth pass: the boolean entropy coder (RFC 6386, section 7), in a thread for each partition.
 */
#pragma once

#include "kernels/vp8_encode/decisions.h"

enum { CODING_THREADS = 32, GROUPS_BETWEEN_LOOKS = 8, GROUPS_AHEAD = 16, RANGE_BITS = 8 };

typedef struct {
    FourWords vectors[GROUP_DECISIONS * sizeof(Decision) / sizeof(FourWords)];
} DecisionGroup;

/* The section's split, arranged so that the next range is a product, a bit scan and a shift away.
 */
SPECIALISED void encode_decision(BoolEncoder *encoder, uint32_t decision) {
    const uint32_t bit = decision & 1, share = decision >> 1;
    const uint32_t scaled = encoder->range * share + (256 - share - bit);
    const uint32_t top = highest_bit(scaled), shift = 15 - top;
    encoder->writer.low = (encoder->writer.low + bit * (encoder->range - (scaled >> 8))) << shift;
    encoder->range = (scaled & 0xff00) << 7 >> top;
    encoder->writer.pending_bits += shift;
}

SPECIALISED void encode_group(BoolEncoder *encoder, const DecisionGroup *group, Digit *digits) {
    const uint32_t first = encoder->writer.digits;
    uint32_t stored = 0;
    UNROLLED
    for (uint32_t word = 0; word < GROUP_DECISIONS / 2; word++) {
        const uint32_t two = group->vectors[word / 4].words[word % 4];
        encode_decision(encoder, two & 0xffff);
        encode_decision(encoder, two >> 16);
        if (word % 2 == 1)
            stored |= shift_out_digit(&encoder->writer, RANGE_BITS, digits);
    }
    if (stored >> DIGIT_BITS)
        propagate_carries(digits, first, encoder->writer.digits);
}

/* Decoders read up to two bytes ahead. */
SPECIALISED void end_partition(BoolEncoder *encoder, Digit *digits) {
    encoder->bytes = (uint32_t)((flush_digits(&encoder->writer, RANGE_BITS, digits) + 7) / 8 + 2);
}

/* Returns whether it needs another turn. Each group is loaded while the one before it is coded. */
SPECIALISED bool encode_partitions(const Step *step, TurnClock turn) {
    if (!decisions_fit(step))
        return false;
    const Vp8Scratch scratch = vp8_scratch(step);
    DecisionGroup *groups = (DecisionGroup *)scratch.decisions;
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
            Digit *digits = (Digit *)(groups + encoder->first_group);
            if (thread >= partitions || encoder->bytes > 0)
                continue;
            ROLLED
            for (int left = GROUPS_BETWEEN_LOOKS;
                 left > 0 && encoder->next_group < encoder->end_group; left--) {
                const DecisionGroup group = loaded[OWN(thread)];
                loaded[OWN(thread)] = groups[least(++encoder->next_group, encoder->end_group - 1)];
                prefetch(
                    &groups[least(encoder->next_group + GROUPS_AHEAD, encoder->end_group - 1)]);
                encode_group(encoder, &group, digits);
            }
            if (encoder->next_group == encoder->end_group)
                end_partition(encoder, digits);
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
