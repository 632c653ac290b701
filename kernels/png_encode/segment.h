/* Turns a segment into a deflate block, with one thread for each strip. */
#pragma once

#include "kernels/block.h"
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
    uint8_t bytes[PNG_SEGMENT_BYTES + sizeof(FourWords)]; /* word_at reads past the last */
    /* Parsing clears those of the matches that it declines, and puts the distances of the others in
     * the two bytes after them. */
    uint8_t lengths[PNG_SEGMENT_BYTES];
    uint32_t byte_counts[256], counted_bytes;
    uint32_t byte_sum, weighted_sum;
    uint32_t counts[BLOCK_SYMBOLS];
    uint16_t ranks[BLOCK_SYMBOLS], nodes[BLOCK_SYMBOLS], codes[BLOCK_SYMBOLS];
    uint8_t bits[BLOCK_SYMBOLS];
    uint8_t prices[256];
    CodeShape shapes[2];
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
    clear_header(&state->header, thread);
}

PORTABLE void count_bytes(SegmentState *state, const Strip *strip) {
    uint32_t sum = 0, weighted = 0, counted = 0;
    for (uint32_t at = strip->start; at < strip->end; at += 4) {
        const uint32_t count = least(strip->end - at, 4),
                       lengths = *(const AnyWord *)(state->lengths + at);
        const uint32_t bytes = *(const AnyWord *)(state->bytes + at);
        const uint32_t last = bytes << (32 - 8 * count);
        weighted = dot_bytes(last, 0x01020304, weighted + count * sum);
        sum = dot_bytes(last, 0x01010101, sum);
        UNROLLED
        for (uint32_t index = 0; index < 4; index++) {
            const bool counts =
                index < count && pick_byte(lengths, (int32_t)index) < SURE_MATCH_BYTES;
            if (counts)
                shared_add(&state->byte_counts[pick_byte(bytes, (int32_t)index)], 1);
            counted += counts;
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
PORTABLE bool match_pays(const SegmentState *state, uint32_t at, uint32_t length,
                         uint32_t distance) {
    const uint32_t price =
        PRICE_OF_A_BIT * (MATCH_SYMBOL_BITS + distance_symbol(distance).extra_bits);
    if (length * PRICE_OF_A_BIT > price)
        return true;
    uint32_t literals = 0;
    for (uint32_t done = 0; done < length && literals <= price; done += 4) {
        const uint32_t bytes = word_at(state->bytes, at + done);
        UNROLLED
        for (uint32_t index = 0; index < 4; index++)
            literals += done + index < length ? state->prices[pick_byte(bytes, (int32_t)index)] : 0;
    }
    return literals > price;
}

PORTABLE void parse_strip(SegmentState *state, const Strip *strip) {
    for (uint32_t at = strip->start; at < strip->end;) {
        const uint32_t length = state->lengths[at];
        const uint32_t distance = length > 0 ? strip->distances[at] : 0;
        if (length == 0 || state->lengths[at + 1] > length + 1 ||
            !match_pays(state, at, length, distance)) {
            state->lengths[at] = 0;
            shared_add(&state->counts[state->bytes[at++]], 1);
        } else {
            shared_add(&state->counts[length_symbol(length).symbol], 1);
            shared_add(&state->counts[distance_symbol(distance).symbol], 1);
            state->lengths[at + 1] = (uint8_t)distance;
            state->lengths[at + 2] = (uint8_t)(distance >> 8);
            at += length;
        }
    }
}

PORTABLE DeflateSymbol parsed_distance(const SegmentState *state, uint32_t at) {
    return distance_symbol(state->lengths[at + 1] | (uint32_t)state->lengths[at + 2] << 8);
}

PORTABLE Alphabet block_alphabet(SegmentState *state, bool of_distances) {
    const uint32_t first = of_distances ? LITERAL_SYMBOLS : 0;
    Alphabet alphabet = {(uint32_t)(of_distances ? DISTANCE_SYMBOLS : LITERAL_SYMBOLS),
                         MAX_CODE_BITS,
                         state->counts + first,
                         state->ranks + first,
                         state->nodes + first,
                         state->bits + first,
                         state->codes + first,
                         &state->shapes[of_distances]};
    return alphabet;
}

/* For all threads. The second is small, or has no symbols. */
SPECIALISED void fit_alphabets(Alphabet first, Alphabet second) {
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t symbol = thread; symbol < first.size; symbol += SEGMENT_THREADS)
            rank_symbol(&first, symbol);
        if (thread < second.size)
            rank_symbol(&second, thread);
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        if (thread == 0)
            shape_code(&first);
        if (thread == SECOND_FITTER && second.size > 0)
            shape_code(&second);
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t symbol = thread; symbol < first.size; symbol += SEGMENT_THREADS)
            give_length(&first, symbol);
        if (thread < second.size)
            give_length(&second, thread);
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t symbol = thread; symbol < first.size; symbol += SEGMENT_THREADS)
            give_code(&first, symbol);
        if (thread < second.size)
            give_code(&second, thread);
    }
}

PORTABLE uint32_t measure_strip(const SegmentState *state, const Strip *strip) {
    uint32_t bits = 0;
    for (uint32_t at = strip->start; at < strip->end;) {
        if (state->lengths[at] == 0) {
            bits += state->bits[state->bytes[at++]];
            continue;
        }
        const DeflateSymbol length = length_symbol(state->lengths[at]);
        const DeflateSymbol distance = parsed_distance(state, at);
        bits += state->bits[length.symbol] + length.extra_bits;
        bits += state->bits[distance.symbol] + distance.extra_bits;
        at += state->lengths[at];
    }
    return bits;
}

PORTABLE void pack_symbol(BitPacker *packer, const SegmentState *state, DeflateSymbol symbol) {
    const uint32_t bits = state->bits[symbol.symbol];
    pack_bits(packer, state->codes[symbol.symbol] | symbol.extra << bits, bits + symbol.extra_bits);
}

PORTABLE void pack_coded(const SegmentState *state, const Strip *strip, BitPacker packer) {
    for (uint32_t at = strip->start; at < strip->end;) {
        const uint32_t length = state->lengths[at], byte = state->bytes[at];
        if (length == 0) {
            pack_bits(&packer, state->codes[byte], state->bits[byte]);
            at++;
        } else {
            pack_symbol(&packer, state, length_symbol(length));
            pack_symbol(&packer, state, parsed_distance(state, at));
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

/* The bits count from the start of the block. */
PORTABLE void write_strip(const SegmentState *state, const Strip *strip,
                          uint32_t header_bits_before, uint32_t bits_before, uint32_t total_bits) {
    uint8_t *slot = png_slot(strip->step, strip->segment);
    const uint32_t lead = CHUNK_NAME_BYTES + (strip->segment == 0 ? PNG_ZLIB_HEADER_BYTES : 0);
    const uint32_t coded = (total_bits + state->bits[END_OF_BLOCK] + 3 + 7) / 8 + 4;
    const uint32_t stored = PNG_STORED_HEADER_BYTES + strip->segment_bytes;
    const uint32_t stored_before = strip->thread == 0 ? 0 : PNG_STORED_HEADER_BYTES + strip->start;
    if (coded < stored)
        pack_header(packer_at(slot, 8 * lead + header_bits_before), &state->header, strip->thread);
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

/* For all threads. `state` is in shared memory. */
PORTABLE void code_segment(const Step *step, uint32_t segment, SegmentState *state) {
    Strip strips[PER_THREAD(SEGMENT_THREADS)];
    EACH_THREAD (thread, SEGMENT_THREADS) {
        strips[OWN(thread)] = strip_of(step, segment, thread);
        load_segment(state, &strips[OWN(thread)]);
    }
    EACH_THREAD (thread, SEGMENT_THREADS)
        count_bytes(state, &strips[OWN(thread)]);
    EACH_THREAD (thread, SEGMENT_THREADS)
        price_literals(state, &strips[OWN(thread)]);
    EACH_THREAD (thread, SEGMENT_THREADS)
        parse_strip(state, &strips[OWN(thread)]);
    fit_alphabets(block_alphabet(state, false), block_alphabet(state, true));
    EACH_THREAD (thread, SEGMENT_THREADS)
        find_changes(&state->header, state->bits, thread);
    EACH_THREAD (thread, SEGMENT_THREADS)
        find_runs(&state->header, state->bits, thread);
    const Alphabet none = {0, 0, NULL, NULL, NULL, NULL, NULL, NULL};
    fit_alphabets(header_alphabet(&state->header), none);

    uint32_t in_header[PER_THREAD(SEGMENT_THREADS)], in_strips[PER_THREAD(SEGMENT_THREADS)];
    EACH_THREAD (thread, SEGMENT_THREADS) {
        in_header[OWN(thread)] = measure_header(&state->header, thread);
        in_strips[OWN(thread)] = measure_strip(state, &strips[OWN(thread)]);
    }
    const uint32_t header_bits = SUM_EARLIER_THREADS(in_header, SEGMENT_THREADS);
    const uint32_t total_bits = header_bits + SUM_EARLIER_THREADS(in_strips, SEGMENT_THREADS);
    EACH_THREAD (thread, SEGMENT_THREADS)
        write_strip(state, &strips[OWN(thread)], in_header[OWN(thread)],
                    header_bits + in_strips[OWN(thread)], total_bits);
}
