/* Turns a segment into a deflate block, with one thread for each strip. The phases are in the order
 * in which they run, and all threads finish one before any starts the next. */
#pragma once

#include "kernels/checksums.h"
#include "kernels/png_encode/block_header.h"
#include "kernels/png_encode/scratch.h"

enum {
    SEGMENT_THREADS = PNG_SEGMENT_STRIPS,
    PRICE_OF_A_BIT = 4,
    MATCH_SYMBOL_BITS = 9, /* about what the codes of a length and a distance take together */
    SURE_MATCH_BYTES = 24, /* a byte that starts such a match is hardly ever a literal */
    SECOND_FITTER = 32,    /* a thread of another warp than the first */
};

typedef struct __attribute__((aligned(16))) {
    uint8_t bytes[PNG_SEGMENT_BYTES];
    uint8_t lengths[PNG_SEGMENT_BYTES]; /* parsing clears those of the matches that it declines */
    uint32_t byte_counts[256], counted_bytes;
    uint32_t byte_sum, weighted_sum;
    uint32_t counts[BLOCK_SYMBOLS];
    uint16_t order[BLOCK_SYMBOLS], nodes[BLOCK_SYMBOLS], codes[BLOCK_SYMBOLS];
    uint8_t bits[BLOCK_SYMBOLS];
    uint8_t prices[256];
    BlockHeader header;
} SegmentState;

typedef struct {
    const Step *step;
    uint32_t segment, thread;
    uint32_t segment_bytes;
    uint32_t start, end; /* in the segment; equal if it ends before this strip */
    const uint16_t *distances;
} Strip;

PORTABLE Strip strip_of(const Step *step, uint32_t segment, uint32_t thread) {
    const uint32_t first = segment * PNG_SEGMENT_BYTES;
    const uint32_t bytes = least(step->png_encoding.filtered_bytes - first, PNG_SEGMENT_BYTES);
    Strip strip = {step,
                   segment,
                   thread,
                   bytes,
                   least(thread * PNG_STRIP_BYTES, bytes),
                   least((thread + 1) * PNG_STRIP_BYTES, bytes),
                   png_scratch(step).distances + first};
    return strip;
}

PORTABLE void load_segment(SegmentState *state, const Strip *strip) {
    const PngScratch scratch = png_scratch(strip->step);
    const size_t first = (size_t)strip->segment * PNG_SEGMENT_BYTES;
    const uint32_t thread = strip->thread, vector = sizeof(FourWords);
    for (uint32_t at = thread * vector; at < strip->segment_bytes; at += SEGMENT_THREADS * vector) {
        *(FourWords *)(state->bytes + at) = *(const FourWords *)(scratch.filtered + first + at);
        *(FourWords *)(state->lengths + at) = *(const FourWords *)(scratch.lengths + first + at);
    }
    const FourWords zeros = {{0, 0, 0, 0}};
    uint8_t *slot = png_slot(strip->step, strip->segment);
    for (uint32_t at = thread * vector; at < SLOT_BYTES; at += SEGMENT_THREADS * vector)
        *(FourWords *)(slot + at) = zeros;
    for (uint32_t byte = thread; byte < 256; byte += SEGMENT_THREADS)
        state->byte_counts[byte] = 0;
    /* A complete code needs two symbols, even if the block has no match. */
    for (uint32_t symbol = thread; symbol < BLOCK_SYMBOLS; symbol += SEGMENT_THREADS)
        state->counts[symbol] =
            symbol == END_OF_BLOCK || symbol == LITERAL_SYMBOLS || symbol == LITERAL_SYMBOLS + 1;
    if (thread == 0)
        state->counted_bytes = state->byte_sum = state->weighted_sum = 0;
}

PORTABLE void count_bytes(SegmentState *state, const Strip *strip) {
    uint32_t sum = 0, weighted = 0, counted = 0;
    for (uint32_t at = strip->start; at < strip->end; at++) {
        sum += state->bytes[at];
        weighted += sum;
        if (state->lengths[at] < SURE_MATCH_BYTES) {
            shared_add(&state->byte_counts[state->bytes[at]], 1);
            counted++;
        }
    }
    /* Adler-32 weighs a byte by its distance from the end of the stream. */
    const uint32_t later =
        strip->step->png_encoding.filtered_bytes - strip->segment * PNG_SEGMENT_BYTES - strip->end;
    shared_add(&state->weighted_sum, (weighted + later % ADLER_MODULUS * sum) % ADLER_MODULUS);
    shared_add(&state->byte_sum, sum);
    shared_add(&state->counted_bytes, counted);
}

/* The logarithm of one more than `count`, linear between powers of two. */
PORTABLE uint32_t price_logarithm(uint32_t count) {
    const uint32_t whole = highest_bit(count + 1);
    return PRICE_OF_A_BIT * whole + (PRICE_OF_A_BIT * (count + 1) >> whole) - PRICE_OF_A_BIT;
}

PORTABLE void price_literals(SegmentState *state, const Strip *strip) {
    for (uint32_t byte = strip->thread; byte < 256; byte += SEGMENT_THREADS) {
        const uint32_t price =
            price_logarithm(state->counted_bytes) - price_logarithm(state->byte_counts[byte]);
        state->prices[byte] = (uint8_t)(price < PRICE_OF_A_BIT ? (uint32_t)PRICE_OF_A_BIT : price);
    }
}

/* In a photograph, most matches cost more than the literals that they would replace. */
PORTABLE bool match_pays(const SegmentState *state, const Strip *strip, uint32_t at) {
    const uint32_t length = state->lengths[at];
    if (length == 0 || state->lengths[at + 1] > length + 1)
        return false;
    const uint32_t price =
        PRICE_OF_A_BIT * (MATCH_SYMBOL_BITS + distance_symbol(strip->distances[at]).extra_bits);
    uint32_t literals = 0;
    for (uint32_t index = 0; index < length && literals <= price; index++)
        literals += state->prices[state->bytes[at + index]];
    return literals > price;
}

PORTABLE void parse_strip(SegmentState *state, const Strip *strip) {
    for (uint32_t at = strip->start; at < strip->end;) {
        if (match_pays(state, strip, at)) {
            const uint32_t length = state->lengths[at];
            shared_add(&state->counts[length_symbol(length).symbol], 1);
            shared_add(&state->counts[distance_symbol(strip->distances[at]).symbol], 1);
            at += length;
        } else {
            state->lengths[at] = 0;
            shared_add(&state->counts[state->bytes[at++]], 1);
        }
    }
}

PORTABLE Alphabet block_alphabet(SegmentState *state, bool of_distances) {
    const uint32_t first = of_distances ? LITERAL_SYMBOLS : 0;
    Alphabet alphabet = {(uint32_t)(of_distances ? DISTANCE_SYMBOLS : LITERAL_SYMBOLS),
                         MAX_CODE_BITS,
                         state->counts + first,
                         state->order + first,
                         state->nodes + first,
                         state->bits + first,
                         state->codes + first};
    return alphabet;
}

PORTABLE void rank_symbols(SegmentState *state, const Strip *strip) {
    for (uint32_t symbol = strip->thread; symbol < BLOCK_SYMBOLS; symbol += SEGMENT_THREADS) {
        const Alphabet alphabet = block_alphabet(state, symbol >= LITERAL_SYMBOLS);
        rank_symbol(&alphabet, symbol % LITERAL_SYMBOLS);
    }
}

PORTABLE void fit_alphabets(SegmentState *state, const Strip *strip) {
    if (strip->thread == 0 || strip->thread == SECOND_FITTER) {
        const Alphabet alphabet = block_alphabet(state, strip->thread == SECOND_FITTER);
        fit_codes(&alphabet);
    }
}

/* Returns the bits that the thread will write; the first also has the block's header. */
PORTABLE uint32_t measure_strip(SegmentState *state, const Strip *strip) {
    uint32_t bits = 0;
    for (uint32_t at = strip->start; at < strip->end;) {
        if (state->lengths[at] == 0) {
            bits += state->bits[state->bytes[at++]];
            continue;
        }
        const DeflateSymbol length = length_symbol(state->lengths[at]);
        const DeflateSymbol distance = distance_symbol(strip->distances[at]);
        bits += state->bits[length.symbol] + length.extra_bits;
        bits += state->bits[distance.symbol] + distance.extra_bits;
        at += state->lengths[at];
    }
    if (strip->thread > 0)
        return bits;
    plan_header(&state->header, state->bits);
    return bits + state->header.total_bits;
}

PORTABLE void pack_symbol(BitPacker *packer, const SegmentState *state, DeflateSymbol symbol) {
    const uint32_t bits = state->bits[symbol.symbol];
    pack_bits(packer, state->codes[symbol.symbol] | symbol.extra << bits, bits + symbol.extra_bits);
}

PORTABLE void pack_coded(const SegmentState *state, const Strip *strip, BitPacker packer) {
    if (strip->thread == 0)
        pack_header(&packer, &state->header);
    for (uint32_t at = strip->start; at < strip->end;) {
        const uint32_t length = state->lengths[at], byte = state->bytes[at];
        if (length == 0) {
            pack_bits(&packer, state->codes[byte], state->bits[byte]);
            at++;
        } else {
            pack_symbol(&packer, state, length_symbol(length));
            pack_symbol(&packer, state, distance_symbol(strip->distances[at]));
            at += length;
        }
    }
    if (strip->thread == SEGMENT_THREADS - 1) {
        /* An empty stored block brings the segment to a whole byte. */
        pack_bits(&packer, state->codes[END_OF_BLOCK], state->bits[END_OF_BLOCK] + 3u);
        pack_bits(&packer, 0, (0 - packer.pending_bits) % 8);
        pack_bits(&packer, 0xffff0000u, 32);
    }
    flush_bits(&packer);
}

PORTABLE void pack_stored(const SegmentState *state, const Strip *strip, BitPacker packer) {
    if (strip->thread == 0) {
        pack_bits(&packer, 0, 8);
        pack_bits(&packer, ~strip->segment_bytes << 16 | strip->segment_bytes, 32);
    }
    for (uint32_t at = strip->start; at < strip->end; at++)
        pack_bits(&packer, state->bytes[at], 8);
    flush_bits(&packer);
}

/* The bits are sums of what measure_strip returned. */
PORTABLE void write_strip(const SegmentState *state, const Strip *strip, uint32_t bits_before,
                          uint32_t total_bits) {
    uint8_t *slot = png_slot(strip->step, strip->segment);
    const uint32_t lead = CHUNK_NAME_BYTES + (strip->segment == 0 ? PNG_ZLIB_HEADER_BYTES : 0);
    const uint32_t coded = (total_bits + state->bits[END_OF_BLOCK] + 3 + 7) / 8 + 4;
    const uint32_t stored = PNG_STORED_HEADER_BYTES + strip->segment_bytes;
    const uint32_t stored_before = strip->thread == 0 ? 0 : PNG_STORED_HEADER_BYTES + strip->start;
    if (coded < stored)
        pack_coded(state, strip, packer_at(slot, 8 * lead + bits_before));
    else
        pack_stored(state, strip, packer_at(slot, 8 * (lead + stored_before)));
    if (strip->thread > 0)
        return;

    BitPacker packer = packer_at(slot, 0);
    pack_bits(&packer, 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24, 32);
    if (strip->segment == 0)
        pack_bits(&packer, 0x0178, 16); /* deflate, with a window of 32 KiB */
    flush_bits(&packer);
    const SegmentRecord record = {lead + least(coded, stored), 0, state->byte_sum % ADLER_MODULUS,
                                  state->weighted_sum % ADLER_MODULUS};
    png_scratch(strip->step).records[strip->segment] = record;
}
