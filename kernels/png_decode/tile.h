/* A tile is the next stretch of inflated bytes, held in shared memory with a cell for each. A cell
 * is a byte, or points to the place that it repeats. Pointers are followed by doubling, so that a
 * chain of any length takes few rounds. */
#pragma once

#include "kernels/png_decode/codes.h"

enum { OWN_CELLS = 8, STRIP_CELLS = OWN_CELLS * INFLATER_THREADS, TILE_CELLS = 6 * STRIP_CELLS };

/* A pointer is POINTER_TO_TILE plus a place, which is negative in the bytes before the tile. Only
 * the first cell of a match gets its pointer at once, and the others stay empty. */
enum { EMPTY_CELL = 0, POINTER_TO_TILE = MAX_DISTANCE + 1, BYTE_CELL = 0xff00 };

PORTABLE uint32_t own_cell(const FourWords *cells, uint32_t index) {
    return cells->words[index / 2] >> 16 * (index % 2) & 0xffff;
}

PORTABLE FourWords pack_cells(const uint32_t *cells) {
    FourWords packed;
    UNROLLED
    for (uint32_t word = 0; word < 4; word++)
        packed.words[word] = pick_bytes(cells[2 * word], cells[2 * word + 1], 0x5410);
    return packed;
}

/* It starts at a multiple of OWN_CELLS, and so takes up the last bytes of the tile before. */
typedef struct {
    union {
        FourWords groups[TILE_CELLS / OWN_CELLS];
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
    tile->groups[first / OWN_CELLS] = empty;
    if (first % 32 == 0)
        tile->match_starts[first / 32] = 0;
}

PORTABLE void note_match(Tile *tile, uint32_t place) {
    shared_or(&tile->match_starts[place / 32], 1u << place % 32);
}

/* A match that overlaps itself repeats what lies before it, so no pointer leads into its own. */
PORTABLE void fill_matches(Tile *tile, uint32_t first, uint32_t end) {
    const FourWords own = tile->groups[first / OWN_CELLS];
    const bool is_inside = own_cell(&own, 0) == EMPTY_CELL;
    const uint32_t start = is_inside ? last_bit_through(tile->match_starts, first) : first;
    uint32_t source = tile->cells[start], source_end = POINTER_TO_TILE + start;
    uint32_t pointer = first - 1 - start;
    if (is_inside && pointer >= source_end - source)
        pointer %= source_end - source;
    pointer += source;
    UNROLLED
    for (uint32_t index = 0; index < OWN_CELLS; index++) {
        const uint32_t cell = own_cell(&own, index);
        const bool is_empty = cell == EMPTY_CELL;
        source = is_empty ? source : cell;
        pointer = is_empty & (pointer + 1 != source_end) ? pointer + 1 : source;
        source_end = is_empty ? source_end : POINTER_TO_TILE + first + index;
        if (is_empty & (first + index < end))
            tile->cells[first + index] = (uint16_t)pointer;
    }
}

PORTABLE bool points_into_tile(uint32_t cell) {
    return cell - POINTER_TO_TILE < TILE_CELLS;
}

/* The strips before it are done, so only chains within it take further rounds. */
PORTABLE void follow_pointers(Tile *tile, uint32_t strip) {
    uint32_t cells[PER_THREAD(INFLATER_THREADS)][OWN_CELLS];
    bool is_open[PER_THREAD(INFLATER_THREADS)] = {false}, has_moved[PER_THREAD(INFLATER_THREADS)];
    for (bool goes_on = true, is_first = true; goes_on; is_first = false) {
        goes_on = false;
        EACH_THREAD (thread, INFLATER_THREADS) {
            uint32_t *own = cells[OWN(thread)];
            has_moved[OWN(thread)] = is_first || is_open[OWN(thread)];
            if (!has_moved[OWN(thread)])
                continue;
            if (is_first) {
                const FourWords loaded = tile->groups[strip / OWN_CELLS + thread];
                UNROLLED
                for (uint32_t index = 0; index < OWN_CELLS; index++)
                    own[index] = own_cell(&loaded, index);
            }
            bool points = false;
            UNROLLED
            for (uint32_t index = 0; index < OWN_CELLS; index++) {
                if (points_into_tile(own[index]))
                    own[index] = tile->cells[own[index] - POINTER_TO_TILE];
                points |= points_into_tile(own[index]);
            }
            goes_on |= is_open[OWN(thread)] = points;
        }
        EACH_THREAD_THEN_ANY (thread, INFLATER_THREADS, goes_on) {
            if (has_moved[OWN(thread)])
                tile->groups[strip / OWN_CELLS + thread] = pack_cells(cells[OWN(thread)]);
        }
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
    enum { STRIPS = TILE_CELLS / STRIP_CELLS };
    /* All loads start before the first store, which would make the later ones wait. */
    uint32_t cells[STRIPS][OWN_CELLS];
    UNROLLED
    for (uint32_t strip = 0; strip < STRIPS; strip++) {
        const FourWords own = tile->groups[strip * INFLATER_THREADS + thread];
        UNROLLED
        for (uint32_t index = 0; index < OWN_CELLS; index++) {
            cells[strip][index] = own_cell(&own, index);
            if (cells[strip][index] - 1 < POINTER_TO_TILE - 1)
                cells[strip][index] = bytes[(ptrdiff_t)cells[strip][index] - POINTER_TO_TILE];
        }
    }
    UNROLLED
    for (uint32_t strip = 0; strip < STRIPS; strip++) {
        const uint32_t first = strip * STRIP_CELLS + thread * OWN_CELLS;
        if (first >= end)
            break;
        clear_cells(tile, first);
        const TwoWords packed = {{pack_low_bytes(cells[strip]), pack_low_bytes(cells[strip] + 4)}};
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
