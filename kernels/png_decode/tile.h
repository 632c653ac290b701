/* A tile is the next stretch of inflated bytes, held in shared memory with a cell for each. A cell
 * is a byte, or points to the place that it repeats. Pointers are followed by doubling, so that a
 * chain of any length takes few rounds. */
#pragma once

#include "kernels/png_decode/codes.h"

enum { OWN_CELLS = 8, STRIP_CELLS = OWN_CELLS * INFLATER_THREADS, TILE_CELLS = 6 * STRIP_CELLS };

/* A pointer is POINTER_TO_TILE plus a place, which is negative in the bytes before the tile. Only
 * the first cell of a match gets its pointer at once, and the others stay empty. */
enum { EMPTY_CELL = 0, POINTER_TO_TILE = MAX_DISTANCE + 1, BYTE_CELL = 0xff00 };

typedef union {
    FourWords words;
    uint16_t cells[OWN_CELLS];
} OwnCells;

/* It starts at a multiple of OWN_CELLS, and so takes up the last bytes of the tile before. */
typedef struct {
    union {
        OwnCells groups[TILE_CELLS / OWN_CELLS];
        uint16_t cells[TILE_CELLS];
    };
    uint32_t match_starts[TILE_CELLS / 32];
} Tile;

/* A thread's shares of Adler-32. */
typedef struct {
    uint64_t bytes, weighted;
} AdlerSums;

PORTABLE void clear_cells(Tile *tile, uint32_t first) {
    const FourWords empty = {{EMPTY_CELL}};
    tile->groups[first / OWN_CELLS].words = empty;
    if (first % 32 == 0)
        tile->match_starts[first / 32] = 0;
}

PORTABLE void note_match(Tile *tile, uint32_t place) {
    shared_or(&tile->match_starts[place / 32], 1u << place % 32);
}

PORTABLE uint32_t match_start_before(const Tile *tile, uint32_t place) {
    uint32_t word = place / 32, starts = low_bits(tile->match_starts[word], place % 32);
    while (starts == 0)
        starts = tile->match_starts[--word];
    return 32 * word + highest_bit(starts);
}

/* A match that overlaps itself repeats what lies before it, so no pointer leads into its own. */
PORTABLE void fill_matches(Tile *tile, uint32_t first, uint32_t end) {
    OwnCells own;
    own.words = tile->groups[first / OWN_CELLS].words;
    uint32_t source = 0, source_end = 0, pointer = 0;
    if (own.cells[0] == EMPTY_CELL) {
        const uint32_t start = match_start_before(tile, first);
        source = tile->cells[start];
        source_end = POINTER_TO_TILE + start;
        pointer = source + (first - 1 - start) % (source_end - source);
    }
    UNROLLED
    for (uint32_t index = 0; index < OWN_CELLS; index++) {
        if (own.cells[index] != EMPTY_CELL) {
            pointer = source = own.cells[index];
            source_end = POINTER_TO_TILE + first + index;
        } else if (first + index < end) {
            pointer = pointer + 1 == source_end ? source : pointer + 1;
            tile->cells[first + index] = (uint16_t)pointer;
        }
    }
}

PORTABLE bool points_into_tile(uint32_t cell) {
    return cell - POINTER_TO_TILE < TILE_CELLS;
}

/* The strips before it are done, so only chains within it take further rounds. */
PORTABLE void follow_pointers(Tile *tile, uint32_t strip) {
    OwnCells followed[PER_THREAD(INFLATER_THREADS)];
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        EACH_THREAD (thread, INFLATER_THREADS) {
            OwnCells own;
            own.words = tile->groups[strip / OWN_CELLS + thread].words;
            UNROLLED
            for (uint32_t index = 0; index < OWN_CELLS; index++) {
                if (points_into_tile(own.cells[index]))
                    own.cells[index] = tile->cells[own.cells[index] - POINTER_TO_TILE];
                goes_on |= points_into_tile(own.cells[index]);
            }
            followed[OWN(thread)].words = own.words;
        }
        EACH_THREAD (thread, INFLATER_THREADS)
            tile->groups[strip / OWN_CELLS + thread].words = followed[OWN(thread)].words;
        goes_on = in_any_thread(goes_on);
    }
}

/* For all threads. Afterwards, pointers lead only to bytes before the tile. */
PORTABLE void resolve_matches(Tile *tile, uint32_t end) {
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t first = thread * OWN_CELLS; first < end; first += STRIP_CELLS)
            fill_matches(tile, first, end);
    }
    for (uint32_t strip = 0; strip < end; strip += STRIP_CELLS)
        follow_pointers(tile, strip);
}

/* Writes a thread's cells to `bytes`, and clears them. `left` counts the whole stream's bytes from
 * the tile's first. Cells that the next tile takes up are summed there. */
PORTABLE void write_cells(Tile *tile, uint32_t end, uint8_t *bytes, uint32_t left, uint32_t thread,
                          AdlerSums *sums) {
    for (uint32_t first = thread * OWN_CELLS; first < end; first += STRIP_CELLS) {
        OwnCells own;
        own.words = tile->groups[first / OWN_CELLS].words;
        clear_cells(tile, first);
        UNROLLED
        for (uint32_t index = 0; index < OWN_CELLS; index++) {
            if (own.cells[index] != EMPTY_CELL && own.cells[index] < POINTER_TO_TILE)
                own.cells[index] = bytes[own.cells[index] - POINTER_TO_TILE];
        }
        const uint32_t *words = own.words.words;
        const TwoWords packed = {
            {pick_bytes(words[0], words[1], 0x6420), pick_bytes(words[2], words[3], 0x6420)}};
        *(TwoWords *)(bytes + first) = packed;
        if (first + OWN_CELLS > end && end < left)
            continue;
        const uint32_t sum =
            dot_bytes(packed.words[0], 0x01010101, dot_bytes(packed.words[1], 0x01010101, 0));
        sums->bytes += sum;
        sums->weighted +=
            (uint64_t)(left - first) * sum -
            dot_bytes(packed.words[0], 0x03020100, dot_bytes(packed.words[1], 0x07060504, 0));
    }
}
