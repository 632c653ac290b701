/* From lengths and distances to deflate's symbols, and its order of bits (RFC 1951). */
#pragma once

#include "kernels/deflate.h"

typedef struct {
    uint32_t symbol, extra, extra_bits;
} DeflateSymbol;

/* Each power of two is shared among 2^`precision` symbols. */
PORTABLE DeflateSymbol logarithmic_symbol(uint32_t first, uint32_t value, uint32_t precision) {
    const uint32_t bits = highest_bit(value | 1u << precision) - precision;
    DeflateSymbol symbol = {first + (bits << precision) + (value >> bits),
                            value & ((1u << bits) - 1), bits};
    return symbol;
}

/* From 3 to 257. */
PORTABLE DeflateSymbol length_symbol(uint32_t length) {
    return logarithmic_symbol(FIRST_LENGTH_SYMBOL, length - 3, 2);
}

/* Numbered after the literals and lengths, as in a block's header. */
PORTABLE DeflateSymbol distance_symbol(uint32_t distance) {
    return logarithmic_symbol(LITERAL_SYMBOLS, distance - 1, 1);
}

/* Adds bits to zeroed words, which it may share with other writers. */
typedef struct {
    uint32_t *word;
    uint64_t pending;
    uint32_t pending_bits;
} BitPacker;

PORTABLE BitPacker packer_at(uint8_t *bytes, uint32_t bit) {
    BitPacker packer = {(uint32_t *)bytes + bit / 32, 0, bit % 32};
    return packer;
}

/* At most 32 bits. */
PORTABLE void pack_bits(BitPacker *packer, uint32_t value, uint32_t count) {
    packer->pending |= (uint64_t)value << packer->pending_bits;
    packer->pending_bits += count;
    if (packer->pending_bits >= 32) {
        shared_or(packer->word++, (uint32_t)packer->pending);
        packer->pending >>= 32;
        packer->pending_bits -= 32;
    }
}

PORTABLE void flush_bits(const BitPacker *packer) {
    if (packer->pending != 0)
        shared_or(packer->word, (uint32_t)packer->pending);
}
