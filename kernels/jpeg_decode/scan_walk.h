/* Walks one scan of several from start to end, to find where each block's bits begin. A refining
 * scan cannot be entered in the middle, since its bits depend on which coefficients of the block
 * are non-zero already. So one thread walks, and the rest of its warp prepares the blocks ahead.
 * All scans of a file are walked at once, each no further than those that it refines. */
#pragma once

#include "kernels/jpeg_decode/progression.h"

enum { WALKER_THREADS = 32, COUNTS_PER_BLOCK = BLOCK_END + 4 };

/* In shared memory. */
typedef struct {
    SymbolTable table;
    ScanProgress progress;
    uint32_t limit; /* the MCUs that its predecessors have walked */
    JpegIrregularity verdict;
    /* For each block of a batch: how many zeros its band has, and then for the nth of them how many
     * other coefficients come before it. An EOB looks beyond the last. */
    uint8_t counts[(WALKER_THREADS + 1) * COUNTS_PER_BLOCK];
} Walker;

/* What stays the same through the blocks of a scan. */
typedef struct {
    const SymbolTable *table;
    const JpegScriptCodes *codes;
    uint32_t length;
} Band;

typedef struct {
    BitReader reader;
    uint32_t eob_run;
    bool met_bad_code;
} BandWalk;

/* Each non-zero coefficient that a symbol passes brings a correction bit. Returns the coefficients
 * that become non-zero, with the band's first in bit 1. */
SPECIALISED uint64_t walk_band(const Band *band, const uint8_t *counts, bool refines,
                               BandWalk *walk) {
    BitReader *reader = &walk->reader;
    const uint32_t zeros = refines ? counts[0] : band->length;
    uint32_t passed = 0, corrected = 0;
    uint64_t fresh = 0;
    for (;;) {
        const uint32_t after_window = bits_after_window(reader);
        Symbol symbol = band->table->symbols[lookup_entry(reader->window)];
        uint32_t zero = passed + symbol_advance(symbol), before = refines ? counts[zero] : 0;
        const uint32_t bits = symbol_bits(symbol) + before - corrected;
        /* One branch for all that is unusual, since each would lengthen the wait for a symbol. */
        const bool is_usual =
            (symbol != 0) & (zero <= zeros) & (zero + before < band->length) & (bits < 32);
        if (__builtin_expect(is_usual, true)) {
            reader->window = funnel_left(reader->window, after_window, bits);
            reader->position += bits;
        } else {
            if (symbol == 0) {
                symbol = search_codes(&band->codes->list, band->codes->use, reader->window, 16);
                zero = passed + symbol_advance(symbol);
                before = refines ? counts[zero] : 0;
            }
            if (symbol == 0 || zero > zeros) {
                const uint32_t size = symbol_size(symbol);
                walk->met_bad_code |= symbol_advance(symbol) != BLOCK_END;
                walk->eob_run =
                    funnel_left(1, reader->window << (symbol_bits(symbol) - size), size) - 1;
                *reader = reader_at(reader->words, reader->position + symbol_bits(symbol) +
                                                       band->length - zeros - corrected);
                return fresh;
            }
            *reader = reader_at(reader->words,
                                reader->position + symbol_bits(symbol) + before - corrected);
            if (zero + before == band->length)
                return fresh | (uint64_t)(symbol_size(symbol) > 0) << band->length;
        }
        fresh |= (uint64_t)(symbol_size(symbol) > 0) << (zero + before);
        passed = zero;
        corrected = before;
    }
}

/* Up to `end`, within one restart interval, of a progressive scan of AC coefficients. */
SPECIALISED bool walk_ac_blocks(const Progression *progression, const ScanPlan *scan, uint32_t end,
                                uint32_t last_position, bool refines, bool is_refined,
                                Walker *walker) {
    const JpegScan *script = &scan->script;
    const Band band = {&walker->table,
                       &progression->codes[script->ac_codes[lowest_bit(script->components)]],
                       script->last + 1u - script->first};
    const uint32_t shift = script->first - 1u;
    uint32_t *const positions = scan->positions;
    uint64_t *const nonzero = scan->nonzero;
    const uint32_t *words = scan->data.words;
    assume_global(positions);
    assume_global(nonzero);
    assume_global(words);
    ScanProgress *progress = &walker->progress;
    BandWalk walk = {reader_at(words, progress->position), progress->eob_run, false};
    const uint8_t *counts = walker->counts;
    ROLLED
    for (uint32_t block = progress->mcu; block < end && walk.reader.position <= last_position;
         block++, counts += COUNTS_PER_BLOCK) {
        uint64_t fresh = 0;
        if (walk.eob_run > 0) {
            walk.eob_run--;
            positions[block] = walk.reader.position | IN_EOB_RUN;
            if (refines)
                walk.reader = reader_at(words, walk.reader.position + band.length - counts[0]);
        } else {
            positions[block] = walk.reader.position;
            fresh = walk_band(&band, counts, refines, &walk);
        }
        if (is_refined)
            nonzero[block] = fresh << shift;
    }
    progress->position = walk.reader.position;
    progress->eob_run = walk.eob_run;
    return !walk.met_bad_code;
}

/* Likewise, of a first scan of DC coefficients or a sequential one. Their tables are too many for
 * shared memory. */
PORTABLE bool walk_mcus(const Progression *progression, const ScanPlan *scan, uint32_t end,
                        uint32_t last_position, ScanProgress *progress) {
    const ScanPlan plan = *scan;
    const SymbolTable *tables = progression->tables;
    assume_global(tables);
    assume_global(plan.data.words);
    assume_global(plan.dc);
    BandWalk walk = {reader_at(plan.data.words, progress->position), 0, false};
    int32_t dc[3] = {progress->dc[0], progress->dc[1], progress->dc[2]};
    for (uint32_t mcu = progress->mcu, block = mcu * plan.mcu_blocks; mcu < end; mcu++) {
        UNROLLED
        for (int32_t component = 0; component < 3; component++) {
            const uint32_t dc_codes = plan.script.dc_codes[component],
                           ac_codes = plan.script.ac_codes[component];
            ROLLED
            for (uint32_t left = plan.component_blocks[component];
                 left > 0 && walk.reader.position <= last_position; left--, block++) {
                const uint32_t after_window = bits_after_window(&walk.reader);
                const Symbol symbol =
                    find_symbol(&tables[dc_codes], &progression->codes[dc_codes].list,
                                JPEG_CODES_DC, walk.reader.window);
                dc[component] += symbol_number(symbol, walk.reader.window);
                walk.met_bad_code |= symbol == 0 || dc[component] != (int16_t)dc[component];
                plan.dc[block] = (int16_t)(dc[component] * (1 << plan.script.low_bit));
                reader_skip(&walk.reader, symbol, after_window);
                if (plan.script.last == 0)
                    continue;
                const Band band = {&tables[ac_codes], &progression->codes[ac_codes], BLOCK_END - 1};
                plan.positions[block] = walk.reader.position;
                walk_band(&band, NULL, false, &walk);
            }
        }
    }
    progress->position = walk.reader.position;
    memcpy(progress->dc, dc, sizeof dc);
    return !walk.met_bad_code;
}

/* A refining scan of DC coefficients has one bit for each block, so all threads can read it. */
PORTABLE void read_dc_bits(const ScanPlan *scan, const ScanProgress *progress, uint32_t end,
                           uint32_t last_position, uint32_t thread) {
    const uint32_t blocks =
        least((end - progress->mcu) * scan->mcu_blocks, last_position - progress->position);
    for (uint32_t block = thread; block < blocks; block += WALKER_THREADS)
        scan->dc[progress->mcu * scan->mcu_blocks + block] =
            (int16_t)(window_at(scan->data.words, progress->position + block) >>
                      31 << scan->script.low_bit);
}

PORTABLE void count_coefficients(const Progression *progression, const ScanPlan *scan,
                                 uint32_t block, uint8_t *counts) {
    uint64_t nonzero = 0;
    /* Another walker may have written them during this launch, so no cache may answer. */
    for (uint32_t left = scan->predecessors; left; left &= left - 1)
        nonzero |= ((const volatile uint64_t *)progression->scans[lowest_bit(left)].nonzero)[block];
    const uint64_t zeros = (~nonzero & band_mask(&scan->script)) >> scan->script.first;
    uint32_t zero = 0;
    UNROLLED
    for (uint32_t index = 0; index < BLOCK_END - 1; index++) {
        if (zeros >> index & 1) {
            counts[zero + 1] = (uint8_t)(index - zero);
            zero++;
        }
    }
    counts[0] = (uint8_t)zero;
}

/* Returns whether all codes were good. */
PORTABLE bool walk_to_mcu(const Progression *progression, const ScanPlan *scan, uint32_t end,
                          uint32_t last_position, Walker *walker) {
    const JpegScan *script = &scan->script;
    const bool is_refined = script->low_bit > 0;
    if (script->first == 0 && script->refines) {
        walker->progress.position += (end - walker->progress.mcu) * scan->mcu_blocks;
        return true;
    }
    if (script->first == 0)
        return walk_mcus(progression, scan, end, last_position, &walker->progress);
    if (script->refines)
        return is_refined
                   ? walk_ac_blocks(progression, scan, end, last_position, true, true, walker)
                   : walk_ac_blocks(progression, scan, end, last_position, true, false, walker);
    return is_refined ? walk_ac_blocks(progression, scan, end, last_position, false, true, walker)
                      : walk_ac_blocks(progression, scan, end, last_position, false, false, walker);
}

/* Up to one MCU for each thread, and not past a restart. */
PORTABLE void walk_batch(const Progression *progression, const ScanPlan *scan, Walker *walker) {
    const uint32_t first = walker->progress.mcu, interval = first / scan->interval_mcus;
    const uint32_t restart = (interval + 1) * scan->interval_mcus;
    const uint32_t end = least(first + WALKER_THREADS, least(restart, walker->limit));
    const uint32_t last_position = scan->data.interval_ends[interval];
    EACH_THREAD (thread, WALKER_THREADS) {
        if (scan->script.refines && scan->script.first == 0)
            read_dc_bits(scan, &walker->progress, end, last_position, thread);
        else if (scan->script.refines && first + thread < end)
            count_coefficients(progression, scan, first + thread,
                               walker->counts + thread * COUNTS_PER_BLOCK);
    }
    EACH_THREAD (thread, WALKER_THREADS) {
        if (thread > 0)
            continue;
        if (!walk_to_mcu(progression, scan, end, last_position, walker))
            walker->verdict = JPEG_BAD_CODE;
        else if (walker->progress.position > last_position)
            walker->verdict = JPEG_WRONG_BLOCK_COUNT;
        walker->progress.mcu = end;
        const ScanProgress restarted = {end, last_position, 0, {0}};
        if (end == restart)
            walker->progress = restarted;
    }
}

PORTABLE void resume_walk(const Progression *progression, uint32_t index, Walker *walker) {
    const ScanPlan *scan = &progression->scans[index];
    walker->verdict = JPEG_REGULAR;
    walker->progress = progression->progress[index];
    walker->limit = scan->mcu_count;
    for (uint32_t left = scan->predecessors; left; left &= left - 1)
        walker->limit =
            least(walker->limit,
                  *(const volatile uint32_t *)&progression->progress[lowest_bit(left)].mcu);
    device_fence();
}

/* One turn. Returns whether the scan needs another, and leaves its verdict in the walker. */
PORTABLE bool walk_scan(const Progression *progression, uint32_t index, TurnClock turn,
                        Walker *walker) {
    const ScanPlan *scan = &progression->scans[index];
    const JpegScan *script = &scan->script;
    EACH_THREAD (thread, WALKER_THREADS) {
        if (thread == 0)
            resume_walk(progression, index, walker);
    }
    if (walker->progress.mcu == walker->limit)
        return walker->limit < scan->mcu_count;
    EACH_THREAD (thread, WALKER_THREADS) {
        if (script->first > 0)
            copy_share(&walker->table,
                       &progression->tables[script->ac_codes[lowest_bit(script->components)]],
                       sizeof walker->table, thread, WALKER_THREADS);
    }
    do
        walk_batch(progression, scan, walker);
    while (!walker->verdict && walker->progress.mcu < walker->limit && !turn_is_over(&turn));
    if (walker->verdict)
        return false;
    EACH_THREAD (thread, WALKER_THREADS) {
        device_fence();
        if (thread == 0)
            progression->progress[index] = walker->progress;
    }
    return walker->progress.mcu < scan->mcu_count;
}
