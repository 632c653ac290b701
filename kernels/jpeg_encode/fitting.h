/* Huffman tables from counts of symbols, by Annex K.2 of the standard and with libjpeg's ties.
 * Tables are numbered as they stand in the file: luma DC, luma AC, chroma DC, chroma AC. */
#pragma once

#include "kernels/block.h"
#include "kernels/jpeg_encode/scratch.h"

enum {
    FITTING_THREADS = ENCODING_AC_SYMBOLS,
    SCAN_TABLES = 4,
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
PORTABLE void fit_table(Fitting *fitting, uint32_t table, EncodingCodes *codes) {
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
    encoding_assign_codes(codes, segment + DHT_BODY);
}

/* One thread's share of it. No table has more symbols than a standard one, so it fits. */
PORTABLE void write_scan_header(const Step *step, uint32_t scan, const Fitting *fittings,
                                uint32_t thread) {
    const EncodingTables *tables = tables_of(step);
    const EncodingScan script = tables->scans[scan];
    EncodingHuffman *huffman = &scratch_of(step).fitted[scan].huffman;
    uint32_t position = 0;
    for (uint32_t table = 0; table < SCAN_TABLES; table++) {
        const uint32_t bytes = script.tables >> table & 1 ? fittings[table].segment_bytes : 0;
        for (uint32_t index = thread; index < bytes; index += FITTING_THREADS)
            huffman->header[position + index] = fittings[table].segment[index];
        position += bytes;
    }
    if (thread < script.marker_bytes)
        huffman->header[position + thread] = tables->scan_markers[scan][thread];
    if (thread == 0)
        huffman->header_bytes = position + script.marker_bytes;
}

/* The codes are cleared too, since threads past the end of the image use any of them. */
PORTABLE void prepare_scan(const Step *step, uint32_t scan) {
    FourWords *vectors = (FourWords *)&scratch_of(step).fitted[scan];
    const FourWords zeros = {{0}};
    EACH_THREAD (thread, FITTING_THREADS) {
        for (uint32_t index = thread; index < sizeof(Fitted) / sizeof zeros;
             index += FITTING_THREADS)
            vectors[index] = zeros;
    }
}

/* All threads sort the symbols; one thread of a warp of its own then builds each tree. */
PORTABLE void fit_scan(const Step *step, uint32_t scan, Fitting *fittings) {
    Fitted *fitted = &scratch_of(step).fitted[scan];
    const uint32_t used = tables_of(step)->scans[scan].tables;
    EACH_THREAD (symbol, FITTING_THREADS) {
        for (uint32_t table = 0; table < SCAN_TABLES; table++)
            fittings[table].counts[symbol] =
                symbol < table_symbols(table) ? table_counts(fitted, table)[symbol] : 0;
    }
    EACH_THREAD (symbol, FITTING_THREADS) {
        for (uint32_t table = 0; table < SCAN_TABLES; table++)
            sort_leaf(&fittings[table], table, symbol);
    }
    EACH_THREAD (thread, FITTING_THREADS) {
        if (thread % 32 == 0 && used >> thread / 32 & 1)
            fit_table(&fittings[thread / 32], thread / 32, &fitted->huffman.codes);
    }
    EACH_THREAD (thread, FITTING_THREADS) {
        write_scan_header(step, scan, fittings, thread);
    }
}
