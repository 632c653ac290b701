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
    encoder->low = (encoder->low + bit * (encoder->range - (scaled >> 8))) << shift;
    encoder->range = (scaled & 0xff00) << 7 >> top;
    encoder->pending_bits += shift;
}

/* If it has a whole one. A branch would keep the next decisions waiting, so the last digit is
 * stored either way, and with any carry that it cannot hold. Returns what was stored. */
SPECIALISED uint32_t shift_out_digit(BoolEncoder *encoder, Digit *digits) {
    const bool has_digit = encoder->pending_bits >= DIGIT_BITS;
    encoder->pending_bits -= has_digit ? DIGIT_BITS : 0;
    const uint32_t kept = encoder->pending_bits + RANGE_BITS;
    const uint32_t digit = has_digit ? (uint32_t)(encoder->low >> kept) : 0;
    encoder->low -= (uint64_t)digit << kept;
    const uint32_t settled = digits[encoder->digits] = encoder->last_digit + (digit >> DIGIT_BITS);
    encoder->last_digit = has_digit ? digit % (1 << DIGIT_BITS) : settled;
    encoder->digits += has_digit;
    return settled;
}

/* Of the digits from `first` on. It takes a digit of all ones, so it is rare. */
PORTABLE void propagate_carries(Digit *digits, uint32_t first, uint32_t end) {
    ROLLED
    for (uint32_t at = end - 1; at > 0 && (at >= first || digits[at] >> DIGIT_BITS); at--) {
        digits[at - 1] += digits[at] >> DIGIT_BITS;
        digits[at] %= 1 << DIGIT_BITS;
    }
}

SPECIALISED void encode_group(BoolEncoder *encoder, const DecisionGroup *group, Digit *digits) {
    const uint32_t first = encoder->digits;
    uint32_t stored = 0;
    UNROLLED
    for (uint32_t word = 0; word < GROUP_DECISIONS / 2; word++) {
        const uint32_t two = group->vectors[word / 4].words[word % 4];
        encode_decision(encoder, two & 0xffff);
        encode_decision(encoder, two >> 16);
        if (word % 2 == 1)
            stored |= shift_out_digit(encoder, digits);
    }
    if (stored >> DIGIT_BITS)
        propagate_carries(digits, first, encoder->digits);
}

/* Decoders read up to two bytes ahead. */
SPECIALISED void end_partition(BoolEncoder *encoder, Digit *digits) {
    const uint32_t first = encoder->digits;
    encoder->bytes = (uint32_t)(((uint64_t)first * DIGIT_BITS + encoder->pending_bits + 7) / 8 + 2);
    ROLLED
    for (int left = 4; left > 0; left--) {
        encoder->low <<= DIGIT_BITS;
        encoder->pending_bits += DIGIT_BITS;
        shift_out_digit(encoder, digits);
    }
    propagate_carries(digits, first, encoder->digits);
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
