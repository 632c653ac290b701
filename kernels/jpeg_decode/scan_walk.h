/* Walks one scan of several from start to end, to find where each block's bits begin. A refining
 * scan cannot be entered in the middle, since its bits depend on which coefficients of the block
 * are non-zero already. All scans of a file are walked at once, each no further than those that it
 * refines. */
#pragma once

#include "kernels/jpeg_decode/band_walk.h"

/* In shared memory. */
typedef struct {
    BandTables tables;
    ScanProgress progress;
    uint32_t limit; /* the MCUs that its predecessors have walked */
    JpegIrregularity verdict;
} Walker;

PORTABLE Symbol take_symbol(const Progression *progression, const SymbolTable *tables,
                            uint32_t codes, JpegCodeUse use, BitReader *reader) {
    const uint32_t after_window = bits_after_window(reader);
    const Symbol symbol =
        find_symbol(&tables[codes], &progression->codes[codes].list, use, reader->window);
    reader_skip(reader, symbol, after_window);
    return symbol;
}

/* For one thread, in a first scan of DC coefficients or a sequential one. Returns whether all codes
 * were good. */
PORTABLE bool walk_mcus(const Progression *progression, const ScanPlan *scan, uint32_t count,
                        uint32_t last_position, ScanProgress *progress) {
    const ScanPlan plan = *scan;
    const SymbolTable *tables = progression->tables;
    assume_global(tables);
    assume_global(plan.data.words);
    assume_global(plan.dc);
    BitReader reader = reader_at(plan.data.words, progress->position);
    int32_t dc[3] = {progress->dc[0], progress->dc[1], progress->dc[2]};
    bool is_good = true;
    for (uint32_t block = progress->mcu * plan.mcu_blocks; count > 0; count--) {
        UNROLLED
        for (int32_t component = 0; component < 3; component++) {
            ROLLED
            for (uint32_t left = plan.component_blocks[component];
                 left > 0 && reader.position <= last_position; left--, block++) {
                const uint32_t window = reader.window;
                Symbol symbol = take_symbol(progression, tables, plan.script.dc_codes[component],
                                            JPEG_CODES_DC, &reader);
                dc[component] += symbol_number(symbol, window);
                plan.dc[block] = (int16_t)(dc[component] * (1 << plan.script.low_bit));
                if (plan.script.last > 0)
                    plan.positions[block] = reader.position;
                for (uint32_t zigzag = 0; symbol && zigzag < plan.script.last;
                     zigzag += symbol_advance(symbol))
                    symbol = take_symbol(progression, tables, plan.script.ac_codes[component],
                                         JPEG_CODES_AC, &reader);
                is_good &= symbol != 0 && dc[component] == (int16_t)dc[component];
            }
        }
    }
    progress->position = reader.position;
    memcpy(progress->dc, dc, sizeof dc);
    return is_good;
}

/* A refining scan of DC coefficients has one bit for each block, so all threads can read it. */
PORTABLE void read_dc_bits(const ScanPlan *scan, uint32_t count, uint32_t last_position,
                           ScanProgress *progress) {
    const uint32_t blocks = count * scan->mcu_blocks, position = progress->position;
    int16_t *dc = scan->dc + progress->mcu * scan->mcu_blocks;
    block_barrier();
    EACH_THREAD (thread, WALKER_THREADS) {
        for (uint32_t block = thread; block < least(blocks, last_position - position);
             block += WALKER_THREADS)
            dc[block] = (int16_t)(window_at(scan->data.words, position + block) >>
                                  31 << scan->script.low_bit);
        if (thread == 0)
            progress->position += blocks;
    }
}

/* Up to one MCU for each thread, or one block if they are whole, and not past a restart. */
PORTABLE void walk_batch(const Progression *progression, const ScanPlan *scan, uint32_t *origin,
                         Walker *walker) {
    ScanProgress *progress = &walker->progress;
    const uint32_t first = progress->mcu, interval = first / scan->interval_mcus;
    const uint32_t restart = (interval + 1) * scan->interval_mcus;
    const uint32_t most = WALKER_THREADS / (scan->script.last > 0 ? scan->mcu_blocks : 1u);
    const uint32_t count = least(most, least(restart, walker->limit) - first);
    const uint32_t last_position = scan->data.interval_ends[interval];
    const bool has_dc = scan->script.first == 0, refines = scan->script.refines;
    if (has_dc && refines)
        read_dc_bits(scan, count, last_position, progress);
    else if (refines && scan->script.low_bit == 0)
        walk_band_batch(progression, scan, count, last_position, true, false, origin,
                        &walker->tables, progress);
    else if (refines)
        walk_band_batch(progression, scan, count, last_position, true, true, origin,
                        &walker->tables, progress);
    else if (!has_dc && scan->script.low_bit == 0)
        walk_band_batch(progression, scan, count, last_position, false, false, origin,
                        &walker->tables, progress);
    else if (!has_dc)
        walk_band_batch(progression, scan, count, last_position, false, true, origin,
                        &walker->tables, progress);
    block_barrier();
    EACH_THREAD (thread, WALKER_THREADS) {
        if (thread > 0)
            continue;
        if (has_dc ? !refines && !walk_mcus(progression, scan, count, last_position, progress)
                   : walker->tables.met_bad_code)
            walker->verdict = JPEG_BAD_CODE;
        else if (progress->position > last_position)
            walker->verdict = JPEG_WRONG_BLOCK_COUNT;
        progress->mcu += count;
        const ScanProgress restarted = {restart, last_position, 0, {0}};
        if (progress->mcu == restart)
            *progress = restarted;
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
            prepare_band_tables(
                &progression->tables[script->ac_codes[lowest_bit(script->components)]], script,
                thread, &walker->tables);
    }
    uint32_t origin = NO_LOOKAHEAD;
    do
        walk_batch(progression, scan, &origin, walker);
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
