/* Tells a scan's data from its stuffed zeros, fill bytes and markers. */
#pragma once

#include "kernels/jpeg_decode/decoder.h"

enum { FIRST_RESTART = 0xd0, RESTART_NUMBERS = 8 };

/* The masks have a bit for each byte, and nothing from the end of the scan on. */
typedef struct {
    FourWords bytes[PIECE_BYTES / sizeof(FourWords)];
    uint32_t kept;
    uint32_t restarts; /* where their FF is */
    bool ends_scan;
} Piece;

PORTABLE uint32_t piece_word(const Piece *piece, int32_t index) {
    return piece->bytes[index / 4].words[index % 4];
}

PORTABLE uint32_t find_ff_bytes(const Piece *piece) {
    uint32_t mask = 0;
    UNROLLED
    for (int32_t index = PIECE_BYTES / 4 - 1; index >= 0; index--) {
        uint32_t word = piece_word(piece, index);
        uint32_t high_bits = ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
        mask =
            funnel_left(mask, high_bits * 0x00204081, 4); /* the product gathers them at the top */
    }
    return mask;
}

/* The scan ends at the end of the file, at any marker but a restart, and at fill before a stuffed
 * FF, which libjpeg reads in two ways. Its bytes are readable to a whole piece. */
PORTABLE Piece read_piece(const ScanData *scan, uint32_t start) {
    const uint8_t *file = scan->bytes;
    const uint32_t size = scan->end, in_scan = start > 0 ? UINT32_MAX : UINT32_MAX << scan->start;
    Piece piece = {{{{0}}}, 0, 0, true};
    if (start >= size)
        return piece;
    piece.bytes[0] = ((const FourWords *)(file + start))[0];
    piece.bytes[1] = ((const FourWords *)(file + start))[1];
    uint32_t ff_bytes = find_ff_bytes(&piece) & in_scan;
    uint32_t after_ff = ff_bytes << 1 | (start > 0 && file[start - 1] == 0xff);
    uint32_t ends = size - start < PIECE_BYTES ? 1u << (size - start) : 0, stuffed = 0;
    for (uint32_t left = ff_bytes & below_lowest(ends); left; left &= left - 1) {
        uint32_t bit = left & -left, next = start + count_ones(bit - 1) + 1;
        uint32_t code = next < size ? file[next] : 1;
        if (code == 0 && !(after_ff & bit))
            stuffed |= bit;
        else if (code - FIRST_RESTART < RESTART_NUMBERS)
            piece.restarts |= bit;
        else if (code != 0xff)
            ends |= bit;
    }
    piece.kept = (~(ff_bytes | after_ff) | stuffed) & in_scan & below_lowest(ends);
    piece.restarts &= below_lowest(ends);
    piece.ends_scan = ends != 0;
    return piece;
}

/* Where a byte goes so that, in a little-endian word, the first is the highest. */
PORTABLE uint32_t swapped_place(uint32_t place) {
    return place ^ 3;
}

PORTABLE void write_kept_bytes(const Piece *piece, uint8_t *target, uint32_t place) {
    UNROLLED
    for (int32_t index = 0; index < PIECE_BYTES; index++) {
        if (piece->kept >> index & 1)
            target[swapped_place(place++)] =
                (uint8_t)(piece_word(piece, index / 4) >> index % 4 * 8);
    }
}

/* Records the intervals that end in a piece, after `place` kept bytes and `interval` restarts.
 * Whatever follows the last interval is ignored, as libjpeg never reads it. */
PORTABLE JpegIrregularity end_intervals(const ScanData *scan, const Piece *piece,
                                        const uint8_t *piece_bytes, uint32_t place,
                                        uint32_t interval) {
    const uint32_t last = (uint32_t)scan->interval_count - 1;
    for (uint32_t left = piece->restarts; left && interval <= last; left &= left - 1, interval++) {
        uint32_t before = below_lowest(left);
        scan->interval_ends[interval] = 8 * (place + count_ones(piece->kept & before));
        if (interval < last &&
            piece_bytes[count_ones(before) + 1] != FIRST_RESTART + interval % RESTART_NUMBERS)
            return JPEG_BAD_RESTART;
    }
    if (piece->ends_scan && interval == last)
        scan->interval_ends[last] = 8 * (place + count_ones(piece->kept));
    return piece->ends_scan && interval < last ? JPEG_BAD_RESTART : JPEG_REGULAR;
}
