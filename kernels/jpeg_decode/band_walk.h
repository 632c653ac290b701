/* Finds where the blocks of a progressive scan of AC coefficients begin, a batch at a time. One
 * thread must go from symbol to symbol, and waits for each. So the whole warp first looks up the
 * symbol at every bit ahead, and counts the correction bits that each run would pass. That leaves
 * the one thread two loads for a symbol, and no branch. */
#pragma once

#include "kernels/jpeg_decode/progression.h"

enum { WALKER_THREADS = 32, LOOKAHEAD_BITS = 32 * WALKER_THREADS, BURST_STEPS = 6 };

/* A symbol with its correction bits reaches this far beyond the lookahead at most. */
enum { LOOKAHEAD_MARGIN = 96 };

/* Beside a symbol's bits: it makes a coefficient non-zero. */
enum { MAKES_NONZERO = 128 };

/* An odd number of words spreads the threads over the banks. */
typedef struct {
    /* At the nth zero of the band, how many other coefficients have been passed. Each brings a
     * correction bit. After the last zero, all of them. */
    uint8_t corrections[BLOCK_END + 4];
    uint16_t last_zero; /* at which the block ends */
    uint16_t is_in_run;
    uint32_t exit;
    uint32_t fresh[2]; /* the coefficients that become non-zero, with the band's first in bit 1 */
} BatchBlock;

/* In shared memory. A symbol that needs more than a lookup has zeros, at which a walk marks time.
 */
typedef struct __attribute__((aligned(16))) {
    uint8_t bits[LOOKAHEAD_BITS + LOOKAHEAD_MARGIN], advances[LOOKAHEAD_BITS + LOOKAHEAD_MARGIN];
    uint16_t lookup[1 << HEAD_BITS];       /* those two bytes */
    BatchBlock blocks[WALKER_THREADS + 1]; /* the one after the batch takes a burst's excess */
    bool needs_bits, met_bad_code;
} BandTables;

typedef struct {
    uint32_t origin; /* of the lookahead, from which the next two count */
    uint32_t position;
    uint32_t without_corrections; /* the same, but for those of the present block */
    BatchBlock *block;
    uint32_t zero, last_zero;
    uint64_t fresh;
    uint32_t eob_run;
} BandWalk;

PORTABLE uint32_t step_bits(Symbol symbol, const JpegScan *scan) {
    const bool is_marked =
        scan->low_bit > 0 && symbol_size(symbol) > 0 && symbol_advance(symbol) < BLOCK_END;
    return symbol_bits(symbol) + (is_marked ? MAKES_NONZERO : 0);
}

/* `nonzero` has the band's first coefficient in bit 0. */
PORTABLE void prepare_block(uint64_t nonzero, uint32_t length, bool refines, BatchBlock *block) {
    block->last_zero = (uint16_t)(length - count_ones_64(nonzero) + (nonzero >> (length - 1)));
    block->is_in_run = false;
    block->fresh[0] = block->fresh[1] = 0;
    block->corrections[0] = 0;
    if (!refines)
        return;
    uint8_t *next = block->corrections + 1;
    uint32_t passed = 0;
    UNROLLED
    for (uint32_t index = 0; index < BLOCK_END; index++) {
        *next = (uint8_t)passed;
        if (nonzero >> index & 1)
            passed++;
        else
            next++;
    }
}

PORTABLE void prepare_band_tables(const SymbolTable *table, const JpegScan *scan, uint32_t thread,
                                  BandTables *tables) {
    for (uint32_t entry = thread; entry < 1 << HEAD_BITS; entry += WALKER_THREADS) {
        const Symbol symbol = entry < HEAD_ENTRIES ? table->symbols[entry] : 0;
        const bool starts_run = symbol_advance(symbol) == BLOCK_END && symbol_size(symbol) > 0;
        tables->lookup[entry] =
            (uint16_t)(starts_run ? 0 : symbol_advance(symbol) << 8 | step_bits(symbol, scan));
    }
    for (uint32_t place = LOOKAHEAD_BITS + thread; place < sizeof tables->bits;
         place += WALKER_THREADS)
        tables->bits[place] = tables->advances[place] = 0;
    if (thread == 0) {
        prepare_block(0, 1, true, &tables->blocks[WALKER_THREADS]);
        tables->met_bad_code = false;
    }
}

PORTABLE void look_ahead(const uint32_t *words, uint32_t thread, BandTables *tables) {
    const uint32_t high = load_word(words + thread), low = load_word(words + thread + 1);
    UNROLLED
    for (uint32_t half = 0; half < 2; half++) {
        FourWords bits, advances;
        UNROLLED
        for (uint32_t word = 0; word < 4; word++) {
            uint32_t found[4];
            UNROLLED
            for (uint32_t bit = 0; bit < 4; bit++)
                found[bit] = tables->lookup[funnel_left(high, low, 16 * half + 4 * word + bit) >>
                                            (32 - HEAD_BITS)];
            const uint32_t first = found[0] | found[1] << 16, second = found[2] | found[3] << 16;
            bits.words[word] = pick_bytes(first, second, 0x6420);
            advances.words[word] = pick_bytes(first, second, 0x7531);
        }
        ((FourWords *)tables->bits)[2 * thread + half] = bits;
        ((FourWords *)tables->advances)[2 * thread + half] = advances;
    }
}

/* A run that passes the end of its block ends it here, and is refused when the block is decoded. */
SPECIALISED void take_step(uint32_t bits, uint32_t advance, BatchBlock *end, bool refines,
                           bool marks, BandWalk *walk) {
    BatchBlock *block = walk->block;
    walk->zero = least(walk->zero + advance, walk->last_zero);
    const uint32_t corrections = refines ? block->corrections[walk->zero] : 0;
    walk->without_corrections += marks ? bits % MAKES_NONZERO : bits;
    walk->position = walk->without_corrections + corrections;
    block->exit = walk->origin + walk->position;
    if (marks) {
        walk->fresh |= (uint64_t)(bits / MAKES_NONZERO) << (walk->zero + corrections) % BLOCK_END;
        block->fresh[0] = (uint32_t)walk->fresh;
        block->fresh[1] = (uint32_t)(walk->fresh >> 32);
    }
    const bool ends = walk->zero == walk->last_zero;
    walk->block = ends && block < end ? block + 1 : block;
    walk->zero = ends ? 0 : walk->zero;
    walk->fresh = ends ? 0 : walk->fresh;
    walk->without_corrections = ends ? walk->position : walk->without_corrections;
    if (refines)
        walk->last_zero = walk->block->last_zero;
}

SPECIALISED void pass_eob_run(BatchBlock *end, bool refines, BandWalk *walk) {
    ROLLED
    for (; walk->eob_run > 0 && walk->block < end; walk->eob_run--) {
        walk->block->is_in_run = true;
        take_step(0, BLOCK_END, end, refines, false, walk);
    }
}

/* For one thread. Walks up to `end`, the end of the lookahead, or a bad code. */
SPECIALISED void walk_lookahead(const ScanPlan *scan, const SymbolTable *table,
                                const JpegScriptCodes *codes, BatchBlock *end, bool refines,
                                bool marks, BandTables *tables, BandWalk *walk) {
    pass_eob_run(end, refines, walk);
    while (walk->block < end && walk->position < LOOKAHEAD_BITS) {
        uint32_t advance;
        do {
            UNROLLED
            for (int32_t step = 0; step < BURST_STEPS; step++) {
                advance = tables->advances[walk->position];
                take_step(tables->bits[walk->position], advance, end, refines, marks, walk);
            }
        } while ((advance != 0) & (walk->block < end));
        if (walk->block == end || walk->position >= LOOKAHEAD_BITS)
            return;
        const uint32_t window = window_at(scan->data.words, walk->origin + walk->position);
        const Symbol symbol = find_symbol(table, &codes->list, codes->use, window);
        if (symbol == 0) {
            tables->met_bad_code = true;
            return;
        }
        take_step(step_bits(symbol, &scan->script), symbol_advance(symbol), end, refines, marks,
                  walk);
        if (symbol_advance(symbol) == BLOCK_END) {
            const uint32_t size = symbol_size(symbol);
            walk->eob_run = funnel_left(1, window << (symbol_bits(symbol) - size), size) - 1;
            pass_eob_run(end, refines, walk);
        }
    }
}

PORTABLE uint64_t earlier_nonzero(const Progression *progression, const ScanPlan *scan,
                                  uint32_t block) {
    uint64_t nonzero = 0;
    /* Another walker may have written them during this launch, so no cache may answer. */
    for (uint32_t left = scan->predecessors; left; left &= left - 1)
        nonzero |= ((const volatile uint64_t *)progression->scans[lowest_bit(left)].nonzero)[block];
    return (nonzero & band_mask(&scan->script)) >> scan->script.first;
}

/* The start of a lookahead that no position lies in. */
#define NO_LOOKAHEAD 0x80000000u

/* For all threads. Walks `count` blocks from `progress`, whose position and run it moves on.
 * `origin` is that of the lookahead. Stops early if it passes `last_position`. */
SPECIALISED void walk_band_batch(const Progression *progression, const ScanPlan *scan,
                                 uint32_t count, uint32_t last_position, bool refines, bool marks,
                                 uint32_t *origin, BandTables *tables, ScanProgress *progress) {
    const JpegScan script = scan->script;
    const uint32_t first = progress->mcu, start = progress->position,
                   length = script.last + 1u - script.first;
    const uint32_t codes = scan->script.ac_codes[lowest_bit(script.components)];
    const uint32_t *words = scan->data.words;
    BatchBlock *end = tables->blocks + count;
    EACH_THREAD (thread, WALKER_THREADS)
        prepare_block(refines && thread < count ? earlier_nonzero(progression, scan, first + thread)
                                                : 0,
                      length, refines, &tables->blocks[thread]);
    BandWalk walk = {
        *origin, start - *origin,  start - *origin, tables->blocks, 0, tables->blocks->last_zero,
        0,       progress->eob_run};
    uint32_t position = start;
    do {
        if (position - *origin >= LOOKAHEAD_BITS) {
            *origin = position & ~31u;
            EACH_THREAD (thread, WALKER_THREADS)
                look_ahead(words + position / 32, thread, tables);
        }
        block_barrier();
        EACH_THREAD (thread, WALKER_THREADS) {
            if (thread > 0)
                continue;
            walk.position -= *origin - walk.origin;
            walk.without_corrections -= *origin - walk.origin;
            walk.origin = *origin;
            walk_lookahead(scan, &progression->tables[codes], &progression->codes[codes], end,
                           refines, marks, tables, &walk);
            tables->needs_bits = walk.block < end && !tables->met_bad_code;
            progress->position = walk.block < end ? walk.origin + walk.position : end[-1].exit;
            progress->eob_run = walk.eob_run;
        }
        position = progress->position;
    } while (tables->needs_bits && position <= last_position);
    EACH_THREAD (thread, WALKER_THREADS) {
        const BatchBlock *block = &tables->blocks[thread];
        if (thread < count)
            scan->positions[first + thread] =
                (thread > 0 ? block[-1].exit : start) | (block->is_in_run ? IN_EOB_RUN : 0);
        if (thread < count && marks)
            scan->nonzero[first + thread] = ((uint64_t)block->fresh[1] << 32 | block->fresh[0])
                                            << (script.first - 1);
    }
}
