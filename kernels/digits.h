/* The output of an arithmetic coder, as digits that a carry can still reach. */
#pragma once

#include "kernels/words.h"

/* The first digit of a stream is a 0 that is not written. */
typedef AnyWord Digit;
enum { DIGIT_BITS = 28 };

typedef struct {
    uint64_t low;
    uint32_t pending_bits; /* of `low`, above those of the range */
    uint32_t last_digit;   /* which a carry may yet reach */
    uint32_t digits;
} DigitWriter;

/* If it has a whole one. A branch would keep the next symbols waiting, so the last digit is stored
 * either way, and with any carry that it cannot hold. Returns what was stored. */
SPECIALISED uint32_t shift_out_digit(DigitWriter *writer, uint32_t range_bits, Digit *digits) {
    const bool has_digit = writer->pending_bits >= DIGIT_BITS;
    writer->pending_bits -= has_digit ? DIGIT_BITS : 0;
    const uint32_t kept = writer->pending_bits + range_bits;
    const uint32_t digit = has_digit ? (uint32_t)(writer->low >> kept) : 0;
    writer->low -= (uint64_t)digit << kept;
    const uint32_t settled = digits[writer->digits] = writer->last_digit + (digit >> DIGIT_BITS);
    writer->last_digit = has_digit ? digit % (1 << DIGIT_BITS) : settled;
    writer->digits += has_digit;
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

/* Writes all of `low` and zeros after it, in up to this many more digits. Returns the bits that lay
 * before the range's. */
enum { FLUSHED_DIGITS = 4 };

SPECIALISED uint64_t flush_digits(DigitWriter *writer, uint32_t range_bits, Digit *digits) {
    const uint32_t first = writer->digits;
    const uint64_t bits = (uint64_t)first * DIGIT_BITS + writer->pending_bits;
    shift_out_digit(writer, range_bits, digits);
    ROLLED
    while (writer->digits < first + FLUSHED_DIGITS) {
        writer->low <<= DIGIT_BITS / 2;
        writer->pending_bits += DIGIT_BITS / 2;
        shift_out_digit(writer, range_bits, digits);
    }
    propagate_carries(digits, first, writer->digits);
    return bits;
}

PORTABLE uint8_t byte_of_digits(const Digit *digits, uint32_t index) {
    const Digit *two = digits + 1 + 8 * index / DIGIT_BITS;
    return (uint8_t)(((uint64_t)two[0] << DIGIT_BITS | two[1]) >>
                     (2 * DIGIT_BITS - 8 - 8 * index % DIGIT_BITS));
}
