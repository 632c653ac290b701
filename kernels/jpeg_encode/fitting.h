/* Huffman tables from counts of symbols, by Annex K.2 of the standard and with libjpeg's ties.
 * Tables are numbered as they stand in the file: luma DC, luma AC, chroma DC, chroma AC. */
#pragma once

#include "kernels/jpeg_encode/scratch.h"

enum {
    /* A symbol that never occurs takes the code of all ones, which the standard forbids. */
    RESERVED_SYMBOL = ENCODING_AC_SYMBOLS,
    TREE_LEAVES = RESERVED_SYMBOL + 1,
    TREE_MAX_DEPTH = 48, /* 32-bit counts cannot make a deeper one */
    MAX_CODE_BITS = 16,
    DHT_BODY = 4, /* after the marker and the length */
    DHT_SYMBOLS = DHT_BODY + 1 + MAX_CODE_BITS,
};

/* A count, a symbol in falling order, and the node's number, which for a leaf is its symbol. */
typedef uint64_t TreeKey;
enum { KEY_FIELD_BITS = 10, KEY_FIELD = (1 << KEY_FIELD_BITS) - 1 };

typedef struct {
    uint32_t counts[ENCODING_AC_SYMBOLS];
    TreeKey leaves[TREE_LEAVES], branches[TREE_LEAVES]; /* each in rising order */
    uint16_t parents[2 * TREE_LEAVES];
    uint8_t depths[2 * TREE_LEAVES];
    uint16_t codes_of_length[TREE_MAX_DEPTH + 1], next_of_depth[TREE_MAX_DEPTH + 1];
    uint8_t segment[DHT_SYMBOLS + ENCODING_AC_SYMBOLS]; /* the result, from its marker on */
    uint32_t segment_bytes;
} Fitting;

PORTABLE uint32_t table_count(const JpegEncoding *encoding) {
    return encoding->sampling == ENCODING_GREY ? 2 : 4;
}

PORTABLE uint32_t table_symbols(uint32_t table) {
    return table % 2 ? ENCODING_AC_SYMBOLS : ENCODING_DC_SYMBOLS;
}

PORTABLE const uint32_t *table_counts(const Fitted *fitted, uint32_t table) {
    return fitted->counts[table / 2] + (table % 2 ? 0 : ENCODING_AC_SYMBOLS);
}

PORTABLE TreeKey leaf_key(uint32_t count, uint32_t symbol) {
    return ((TreeKey)count << KEY_FIELD_BITS | (KEY_FIELD - symbol)) << KEY_FIELD_BITS | symbol;
}

/* Puts one symbol in its place among the leaves. The reserved one is always first. */
PORTABLE void sort_leaf(Fitting *fitting, uint32_t table, uint32_t symbol) {
    if (fitting->counts[symbol] == 0)
        return;
    const TreeKey key = leaf_key(fitting->counts[symbol], symbol);
    uint32_t rank = 1;
    for (uint32_t other = 0; other < table_symbols(table); other++)
        rank += fitting->counts[other] > 0 && leaf_key(fitting->counts[other], other) < key;
    fitting->leaves[rank] = key;
}

/* Joins the two least nodes until one is left. A branch takes the symbol of the lesser, so
 * branches come out in rising order. */
PORTABLE void grow_tree(Fitting *fitting, uint32_t leaf_count) {
    TreeKey *leaves = fitting->leaves, *branches = fitting->branches;
    leaves[0] = leaf_key(1, RESERVED_SYMBOL);
    for (uint32_t made = 0, leaf = 0, branch = 0; made + 1 < leaf_count; made++) {
        TreeKey key = TREE_LEAVES + made;
        for (int child = 0; child < 2; child++) {
            const bool is_leaf =
                leaf < leaf_count && (branch == made || leaves[leaf] < branches[branch]);
            const TreeKey least = is_leaf ? leaves[leaf++] : branches[branch++];
            const int dropped_bits = child == 0 ? KEY_FIELD_BITS : 2 * KEY_FIELD_BITS;
            fitting->parents[least & KEY_FIELD] = (uint16_t)(TREE_LEAVES + made);
            key += least >> dropped_bits << dropped_bits;
        }
        branches[made] = key;
    }
}

PORTABLE void measure_depths(Fitting *fitting, uint32_t leaf_count) {
    uint8_t *depths = fitting->depths;
    const uint32_t root = TREE_LEAVES + leaf_count - 2;
    depths[root] = 0;
    for (uint32_t node = root - 1; node >= TREE_LEAVES; node--)
        depths[node] = (uint8_t)(depths[fitting->parents[node]] + 1);
    for (uint32_t length = 0; length <= TREE_MAX_DEPTH; length++)
        fitting->codes_of_length[length] = 0;
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++) {
        const TreeKey symbol = fitting->leaves[leaf] & KEY_FIELD;
        depths[symbol] = (uint8_t)(depths[fitting->parents[symbol]] + 1);
        fitting->codes_of_length[depths[symbol]]++;
    }
}

/* By depth, then by value. */
PORTABLE void list_symbols(Fitting *fitting, uint32_t table) {
    uint32_t position = DHT_SYMBOLS;
    for (uint32_t depth = 1; depth <= TREE_MAX_DEPTH; depth++) {
        fitting->next_of_depth[depth] = (uint16_t)position;
        position += fitting->codes_of_length[depth];
        position -= depth == fitting->depths[RESERVED_SYMBOL];
    }
    for (uint32_t symbol = 0; symbol < table_symbols(table); symbol++) {
        if (fitting->counts[symbol] > 0)
            fitting->segment[fitting->next_of_depth[fitting->depths[symbol]]++] = (uint8_t)symbol;
    }
    fitting->segment_bytes = position;
}

/* Of two codes that are too long, one takes their parent's place and the other shares a shorter
 * code's. The longest that remains is the reserved one, and is dropped. */
PORTABLE void limit_lengths(uint16_t *codes_of_length) {
    uint32_t length = TREE_MAX_DEPTH;
    while (length > MAX_CODE_BITS || codes_of_length[length] == 0) {
        if (codes_of_length[length] == 0) {
            length--;
            continue;
        }
        uint32_t shorter = length - 2;
        while (codes_of_length[shorter] == 0)
            shorter--;
        codes_of_length[length] -= 2;
        codes_of_length[length - 1]++;
        codes_of_length[shorter + 1] += 2;
        codes_of_length[shorter]--;
    }
    codes_of_length[length]--;
}

/* From sorted leaves to the DHT segment and the codes. */
PORTABLE void fit_table(Fitting *fitting, uint32_t table, EncodingCoder *coder) {
    uint32_t leaf_count = 1;
    for (uint32_t symbol = 0; symbol < table_symbols(table); symbol++)
        leaf_count += fitting->counts[symbol] > 0;
    grow_tree(fitting, leaf_count);
    measure_depths(fitting, leaf_count);
    list_symbols(fitting, table);
    limit_lengths(fitting->codes_of_length);

    uint8_t *segment = fitting->segment;
    segment[0] = 0xff;
    segment[1] = 0xc4;
    segment[2] = (uint8_t)((fitting->segment_bytes - 2) >> 8);
    segment[3] = (uint8_t)(fitting->segment_bytes - 2);
    segment[DHT_BODY] = (uint8_t)(table % 2 << 4 | table / 2);
    for (uint32_t length = 1; length <= MAX_CODE_BITS; length++)
        segment[DHT_BODY + length] = (uint8_t)fitting->codes_of_length[length];
    encoding_assign_codes(coder, segment + DHT_BODY);
}

/* Puts the fitted segments in place of the standard ones, which hold every symbol and so are no
 * shorter. Each of `threads` threads copies a share. */
PORTABLE void replace_segments(const Step *step, const Fitting *fittings, uint32_t thread,
                               uint32_t threads) {
    const EncodingTables *standard = (const EncodingTables *)step->table;
    EncodingTables *fitted = &scratch_of(step).fitted->tables;
    uint32_t position = standard->huffman_position;
    for (uint32_t table = 0; table < table_count(&step->jpeg_encoding); table++) {
        for (uint32_t index = thread; index < fittings[table].segment_bytes; index += threads)
            fitted->header[position + index] = fittings[table].segment[index];
        position += fittings[table].segment_bytes;
    }
    const uint32_t scan_bytes = standard->header_bytes - standard->scan_position;
    for (uint32_t index = thread; index < scan_bytes; index += threads)
        fitted->header[position + index] = standard->header[standard->scan_position + index];
    if (thread == 0) {
        fitted->scan_position = position;
        fitted->header_bytes = position + scan_bytes;
    }
}
