/* Finds the runs of ends of band in the AC scans of a progression.
 *
 * A run stops before a block with symbols, or when it is full. Where a full one stops depends on
 * where it began, and so on every run since the last block with symbols. Three passes untie that:
 * each tile works out what it makes of any run that may enter it, the tiles are linked, and each
 * then knows its own runs. Inside a tile, the end of a run is a binary search in running sums. */
#pragma once

#include "kernels/block.h"
#include "kernels/jpeg_encode/band.h"
#include "kernels/jpeg_encode/scratch.h"

enum {
    TILE_BLOCKS = ENCODING_TILE_BLOCKS,
    TILE_THREADS = 256,
    TILE_THREAD_BLOCKS = TILE_BLOCKS / TILE_THREADS,
    LINKED_TILES = 1024, /* of each scan in one pass, which bounds its time */
    RUN_SYMBOLS = 15,
    /* A block weighs its correction bits, and more than any run holds if it must be the last. */
    WEIGHT_OF_LAST = 1024,
    WEIGHT_OF_NO_RUN = 2048,
};

typedef struct {
    uint32_t sums[TILE_BLOCKS + 1]; /* of the weights before each block */
    uint32_t settled_from;          /* the block after the last that stops any run, or 0 */
    uint32_t counts[RUN_SYMBOLS];
} Tile;

PORTABLE uint32_t block_weight(uint32_t ending, uint32_t next_ending) {
    if (!(ending & ENDING_IS_IN_RUN))
        return WEIGHT_OF_NO_RUN;
    return ending % ENDING_HAS_SYMBOLS + (next_ending & ENDING_HAS_SYMBOLS ? WEIGHT_OF_LAST : 0);
}

PORTABLE uint32_t weight_at(const Tile *tile, uint32_t block) {
    return tile->sums[block + 1] - tile->sums[block];
}

PORTABLE void load_tile(const Step *step, ScanPart part, Tile *tile) {
    const uint8_t *endings = scratch_of(step).endings + part.first_tile * TILE_BLOCKS;
    const uint32_t blocks = part.size->blocks;
    uint32_t weights[PER_THREAD(TILE_THREADS)][TILE_THREAD_BLOCKS], sums[PER_THREAD(TILE_THREADS)];
    EACH_THREAD (thread, TILE_THREADS) {
        const uint32_t first = part.index * TILE_BLOCKS + thread * TILE_THREAD_BLOCKS;
        uint32_t own[TILE_THREAD_BLOCKS + 1];
        UNROLLED for (uint32_t index = 0; index <= TILE_THREAD_BLOCKS; index++) {
            own[index] = first + index < blocks ? endings[first + index] : +ENDING_HAS_SYMBOLS;
        }
        sums[OWN(thread)] = 0;
        UNROLLED for (uint32_t index = 0; index < TILE_THREAD_BLOCKS; index++) {
            weights[OWN(thread)][index] = block_weight(own[index], own[index + 1]);
            sums[OWN(thread)] += weights[OWN(thread)][index];
        }
        if (thread < RUN_SYMBOLS)
            tile->counts[thread] = 0;
        if (thread == 0)
            tile->sums[0] = tile->settled_from = 0;
    }
    SUM_EARLIER_THREADS(sums, TILE_THREADS);
    EACH_THREAD (thread, TILE_THREADS) {
        uint32_t sum = sums[OWN(thread)], settled_from = 0;
        UNROLLED for (uint32_t index = 0; index < TILE_THREAD_BLOCKS; index++) {
            const uint32_t after = thread * TILE_THREAD_BLOCKS + index + 1;
            tile->sums[after] = sum += weights[OWN(thread)][index];
            settled_from = weights[OWN(thread)][index] >= WEIGHT_OF_LAST ? after : settled_from;
        }
        shared_max(&tile->settled_from, settled_from);
    }
}

/* The block at which a run that has `bits` before block `from` is too heavy, or TILE_BLOCKS. */
PORTABLE uint32_t find_stop(const Tile *tile, uint32_t from, uint32_t bits) {
    const uint32_t most = tile->sums[from] + RUN_MAX_BITS - bits;
    uint32_t low = from, high = tile->sums[from + 1] > most ? from : +TILE_BLOCKS;
    ROLLED while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (tile->sums[middle + 1] > most)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Which later block, counting from 0, brings the run to its greatest length. */
PORTABLE uint32_t filling_block(OpenRun run) {
    return RUN_MAX_BLOCKS - 1u - run.blocks;
}

PORTABLE OpenRun extend_run(OpenRun run, uint32_t blocks, uint32_t bits) {
    OpenRun longer = {(uint16_t)(run.blocks + blocks), (uint16_t)(run.bits + bits)};
    return longer;
}

/* Goes from run to run until a block stops any, and returns the run that leaves the tile. A full
 * run has at least 15 blocks, so this takes at most 70 steps. Unless `lengths` is NULL, the runs
 * are counted and put there; it has the tile's entries, after those of earlier tiles. */
SPECIALISED OpenRun follow_runs(Tile *tile, uint32_t from, OpenRun run, uint16_t *lengths) {
    ROLLED for (uint32_t weight = 0; from < TILE_BLOCKS && weight < WEIGHT_OF_LAST;) {
        const uint32_t stop = least(find_stop(tile, from, run.bits), from + filling_block(run));
        if (stop == TILE_BLOCKS)
            return extend_run(run, stop - from, tile->sums[stop] - tile->sums[from]);
        weight = weight_at(tile, stop);
        if (lengths && weight < WEIGHT_OF_NO_RUN) {
            const uint32_t length = run.blocks + stop + 1 - from;
            *(lengths + from - run.blocks) = (uint16_t)length;
            shared_add(&tile->counts[run_symbol(length) / 16], 1);
        }
        run.blocks = run.bits = 0;
        from = stop + 1;
    }
    return run;
}

PORTABLE void survey_tile(const Step *step, uint32_t number, Tile *tile) {
    load_tile(step, find_part(step, CUT_TILES, number), tile);
    uint16_t *lengths = scratch_of(step).run_lengths + number * TILE_BLOCKS;
    TileLink *link = &scratch_of(step).links[number];
    const OpenRun none = {0, 0};
    const bool is_settled = tile->settled_from > 0;
    EACH_THREAD (thread, TILE_THREADS) {
        ROLLED for (uint32_t index = thread; index < TILE_BLOCKS; index += TILE_THREADS) {
            lengths[index] = 0;
            if (!is_settled && index <= RUN_MAX_BITS)
                link->stops[index] = (uint16_t)find_stop(tile, 0, index);
            if (!is_settled && tile->sums[index] <= RUN_MAX_BITS)
                link->leaving_after[index] = follow_runs(tile, index + 1, none, NULL);
        }
        if (thread == 0) {
            link->is_settled = is_settled;
            link->bits = tile->sums[TILE_BLOCKS];
            link->leaving = is_settled ? follow_runs(tile, tile->settled_from, none, NULL) : none;
        }
    }
}

/* `links` are the scan's. */
PORTABLE OpenRun entering_run(const TileLink *links, uint32_t tile) {
    const OpenRun none = {0, 0};
    return tile > 0 ? links[tile - 1].leaving : none;
}

/* One thread takes each stretch of tiles that are not settled. */
PORTABLE void link_tiles(const Step *step, uint32_t scan, uint32_t pass) {
    ScanPart part = first_scan(step);
    ROLLED while (part.scan < scan) {
        next_scan(step, &part);
    }
    TileLink *links = scratch_of(step).links + part.first_tile;
    const uint32_t first = pass * LINKED_TILES;
    const uint32_t end = least(first + LINKED_TILES, part.size->parts[CUT_TILES]);
    EACH_THREAD (thread, TILE_THREADS) {
        ROLLED for (uint32_t start = first + thread; start < end; start += TILE_THREADS) {
            if (start > first && !links[start - 1].is_settled)
                continue;
            OpenRun run = entering_run(links, start);
            ROLLED for (TileLink *link = links + start; link < links + end && !link->is_settled;
                        link++) {
                const uint32_t stop = least(link->stops[run.bits], filling_block(run));
                link->leaving = run = stop < TILE_BLOCKS ? link->leaving_after[stop]
                                                         : extend_run(run, TILE_BLOCKS, link->bits);
            }
        }
    }
}

/* Records and counts the runs that stop in the tile. */
PORTABLE void find_runs(const Step *step, uint32_t number, Tile *tile) {
    const ScanPart part = find_part(step, CUT_TILES, number);
    const Scratch scratch = scratch_of(step);
    const OpenRun none = {0, 0};
    const OpenRun entering = entering_run(scratch.links + part.first_tile, part.index);
    load_tile(step, part, tile);
    EACH_THREAD (thread, TILE_THREADS) {
        ROLLED for (uint32_t block = thread; block < TILE_BLOCKS; block += TILE_THREADS) {
            if (block == 0 || weight_at(tile, block - 1) >= WEIGHT_OF_LAST)
                follow_runs(tile, block, block == 0 ? entering : none,
                            scratch.run_lengths + number * TILE_BLOCKS);
        }
    }
    const bool is_chroma = tables_of(step)->scans[part.scan].kind == SCAN_OF_CHROMA;
    EACH_THREAD (thread, TILE_THREADS) {
        if (thread < RUN_SYMBOLS && tile->counts[thread] > 0)
            shared_add(&scratch.fitted[part.scan].counts[is_chroma][16 * thread],
                       tile->counts[thread]);
    }
}
