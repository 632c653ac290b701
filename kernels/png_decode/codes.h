/* The Huffman codes of a deflate block. The stream's words are read with their bits reversed, which
 * puts the codes in numerical order with the long ones last. */
#pragma once

#include "kernels/bit_reader.h"
#include "kernels/deflate.h"
#include "kernels/png_decode/scratch.h"

enum { INFLATER_THREADS = 256 };

/* One lookup finds a literal or length of up to 10 bits, of 12 in the last eighth of the codes, and
 * of any length in the last 64th. Nearly all long codes lie there. It finds a distance of 9 bits.
 */
enum {
    MIDDLE_ENTRY = 1024 / 8 * 7,
    TAIL_ENTRY = MIDDLE_ENTRY + 4096 / 64 * 7,
    LITERAL_ENTRIES = TAIL_ENTRY + 32768 / 64,
    DISTANCE_ENTRY = 2048, /* a multiple of their number */
    MIDDLE_OFFSET = 4096 / 8 * 7 - MIDDLE_ENTRY,
    TAIL_OFFSET = 32768 / 64 * 63 - TAIL_ENTRY,
    DISTANCE_LOOKUP_BITS = 9,
    CODE_ENTRIES = DISTANCE_ENTRY + (1 << DISTANCE_LOOKUP_BITS),
};

/* A code with its extra bits. From the lowest: five bits for the length of both, five for that of
 * the code, these flags, and the value to which the extra bits are added. An entry that has no
 * length changes nothing, and its code must be searched for. */
typedef uint32_t CodeEntry;
enum { ENTRY_CODE_BITS = 1 << 5, ENTRY_VALUE = 1 << 16 };
enum { IS_LITERAL = 1 << 10, WANTS_DISTANCE = 1 << 11, ENDS_BLOCK = 1 << 12, IS_BAD = 1 << 13 };

/* The header's own code takes the place of the distances'. */
typedef enum { CODE_OF_LITERALS, CODE_OF_DISTANCES, CODE_OF_HEADER } CodeKind;

typedef struct {
    uint16_t limits[MAX_CODE_BITS + 1];  /* of the codes up to each length, padded to 15 bits */
    uint16_t offsets[MAX_CODE_BITS + 1]; /* from a code to its place among the symbols */
    uint16_t symbols[LITERAL_CODES];     /* in the order of their codes */
} SortedCode;

typedef struct {
    CodeEntry lookup[CODE_ENTRIES];
    SortedCode sorted[2];
} BlockCodes;

/* Only while a code is built. */
typedef struct {
    uint32_t members[MAX_CODE_BITS + 1][LITERAL_CODES / 32]; /* a bit for each symbol of a length */
    uint32_t counts[MAX_CODE_BITS + 1];
    uint16_t starts[MAX_CODE_BITS + 1];
    bool is_valid;
} CodeCensus;

PORTABLE int32_t code_entry_index(uint32_t window, bool wants_distance) {
    const int32_t head = (int32_t)(window >> 22), middle = (int32_t)(window >> 20) - MIDDLE_OFFSET;
    const int32_t tail = (int32_t)(window >> 17) - TAIL_OFFSET,
                  longer = middle > tail ? middle : tail;
    return wants_distance  ? (int32_t)funnel_left(DISTANCE_ENTRY >> DISTANCE_LOOKUP_BITS, window,
                                                  DISTANCE_LOOKUP_BITS)
           : head > longer ? head
                           : longer;
}

PORTABLE uint32_t entry_number(CodeEntry entry, uint32_t window) {
    const uint32_t both = reverse_bits(window, 32) & ~(UINT32_MAX << entry % 32);
    return entry / ENTRY_VALUE + (both >> entry / ENTRY_CODE_BITS % 32);
}

/* RFC 1951, 3.2.5. After the first few, each power of two is shared among `share` symbols. */
PORTABLE CodeEntry logarithmic_entry(uint32_t rank, uint32_t share, uint32_t least_value) {
    const uint32_t extra_bits = rank < share ? 0 : rank / share - 1;
    return (least_value + (rank < share ? rank : (share + rank % share) << extra_bits)) *
               ENTRY_VALUE +
           extra_bits;
}

/* Without the length of its code. */
PORTABLE CodeEntry symbol_entry(CodeKind kind, uint32_t symbol) {
    if (kind == CODE_OF_DISTANCES)
        return symbol < DISTANCE_SYMBOLS ? logarithmic_entry(symbol, 2, 1) : (CodeEntry)IS_BAD;
    if (kind == CODE_OF_HEADER)
        return symbol * ENTRY_VALUE + run_extra_bits(symbol);
    if (symbol < END_OF_BLOCK)
        return symbol * ENTRY_VALUE + IS_LITERAL;
    if (symbol == END_OF_BLOCK || symbol >= LITERAL_SYMBOLS)
        return symbol == END_OF_BLOCK ? ENDS_BLOCK : IS_BAD;
    return WANTS_DISTANCE + (symbol == LITERAL_SYMBOLS - 1
                                 ? (CodeEntry)LONGEST_MATCH * ENTRY_VALUE
                                 : logarithmic_entry(symbol - FIRST_LENGTH_SYMBOL, 4, 3));
}

/* Of the code that lies in the first `known_bits` of `window`. An unused one takes a bit. */
PORTABLE CodeEntry search_entry(const BlockCodes *codes, CodeKind kind, uint32_t window,
                                uint32_t known_bits) {
    const SortedCode *sorted = &codes->sorted[kind != CODE_OF_LITERALS];
    const uint32_t padded = window >> (32 - MAX_CODE_BITS);
    uint32_t length = 0;
    UNROLLED
    for (uint32_t step = 8; step > 0; step /= 2)
        length += padded >= sorted->limits[length + step] ? step : 0;
    if (++length > MAX_CODE_BITS)
        return IS_BAD + 1;
    if (length > known_bits)
        return kind == CODE_OF_LITERALS ? 0 : WANTS_DISTANCE;
    const uint16_t place =
        (uint16_t)(sorted->offsets[length] + (padded >> (MAX_CODE_BITS - length)));
    return symbol_entry(kind, sorted->symbols[place]) + length * (ENTRY_CODE_BITS + 1);
}

PORTABLE void make_entry(CodeKind kind, uint32_t index, BlockCodes *codes) {
    const uint32_t bits = index < MIDDLE_ENTRY     ? 10
                          : index < TAIL_ENTRY     ? 12
                          : index < DISTANCE_ENTRY ? 15
                                                   : DISTANCE_LOOKUP_BITS;
    const int32_t offset = index < MIDDLE_ENTRY     ? 0
                           : index < TAIL_ENTRY     ? MIDDLE_OFFSET
                           : index < DISTANCE_ENTRY ? TAIL_OFFSET
                                                    : -DISTANCE_ENTRY;
    codes->lookup[index] =
        search_entry(codes, kind, (index + (uint32_t)offset) << (32 - bits), bits);
}

/* 3.2.2. Only the distances may leave codes unused, and only if they have at most one, of one bit.
 */
PORTABLE void find_limits(CodeKind kind, CodeCensus *census, SortedCode *sorted) {
    uint32_t code = 0, place = 0;
    for (uint32_t length = 1; length <= MAX_CODE_BITS; length++) {
        code *= 2;
        census->starts[length] = (uint16_t)place;
        sorted->offsets[length] = (uint16_t)(place - code);
        code += census->counts[length];
        place += census->counts[length];
        sorted->limits[length] = (uint16_t)(code << (MAX_CODE_BITS - length));
    }
    census->is_valid = code == 1 << MAX_CODE_BITS ||
                       (kind == CODE_OF_DISTANCES && place < 2 && place == census->counts[1]);
}

/* For all threads. Returns whether the lengths make a code. */
SPECIALISED bool build_code(CodeKind kind, const uint8_t *lengths, CodeCensus *census,
                            BlockCodes *codes) {
    const bool is_large = kind == CODE_OF_LITERALS;
    const uint32_t symbols = is_large ? LITERAL_CODES : DISTANCE_CODES;
    SortedCode *sorted = &codes->sorted[!is_large];
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread < sizeof *census / sizeof(uint32_t))
            ((AnyWord *)census)[thread] = 0;
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t symbol = thread; symbol < symbols; symbol += INFLATER_THREADS) {
            shared_or(&census->members[lengths[symbol]][symbol / 32], 1u << symbol % 32);
            shared_add(&census->counts[lengths[symbol]], 1);
        }
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread == 0)
            find_limits(kind, census, sorted);
    }
    const bool is_valid = census->is_valid;
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t symbol = thread; is_valid && symbol < symbols; symbol += INFLATER_THREADS) {
            const uint32_t length = lengths[symbol];
            if (length > 0)
                sorted->symbols[census->starts[length] +
                                count_bits_before(census->members[length], symbol)] =
                    (uint16_t)symbol;
        }
    }
    const uint32_t first = is_large ? 0 : DISTANCE_ENTRY,
                   end = is_large ? LITERAL_ENTRIES : CODE_ENTRIES;
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t index = first + thread; is_valid && index < end; index += INFLATER_THREADS)
            make_entry(kind, index, codes);
    }
    return is_valid;
}
