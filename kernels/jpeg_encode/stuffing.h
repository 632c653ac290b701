/* From the segments' strings of bits to the bytes of the file. A byte belongs to the segment that
 * holds its first bit. */
#pragma once

#include "kernels/jpeg_encode/scratch.h"
#include "kernels/words.h"

/* A warp takes a segment a piece at a time, and each of its threads sixteen bytes of that. */
enum { PIECE_THREADS = 32, PIECE_BYTES = 16 * PIECE_THREADS };

/* A piece with its stuffing, aligned as it will be in the file. It is gathered here because a
 * single byte would cost device memory as much as a whole sector. */
typedef struct {
    FourWords vectors[2 * PIECE_THREADS + 1];
} Piece;

typedef struct {
    const uint32_t *slot;
    uint32_t whole_words;
    uint32_t tail[2]; /* the bits after those, the rest of their last byte, and zeros */
    uint32_t skip;
    uint32_t bytes; /* before stuffing */
    bool fits_slot; /* if not, it cannot be read */
} SegmentReader;

/* How the segment's bits fall into bytes. The low three bits count those that complete a byte of an
 * earlier segment. On top are the later segments' bits, or the ones, that complete its own last.
 *
 * A segment inside a run of ends of band may be empty, but no run is longer than 342 segments. */
PORTABLE uint32_t find_seam(const Step *step, uint32_t segment, uint32_t scan_end,
                            uint32_t bits_before) {
    const uint32_t *lengths = scratch_of(step).bits;
    const uint32_t skip = -bits_before % 8, bits = lengths[segment];
    const uint32_t needed = bits > skip ? (skip - bits) % 8 : 0;
    uint32_t following = 0, filled = 0;
    ROLLED for (uint32_t next = segment + 1; filled < needed && next < scan_end; next++) {
        const uint32_t taken = least(lengths[next], 8);
        if (taken > 0)
            following |= (*segment_slot(step, next) & ~(~0u >> taken)) >> filled;
        filled += taken;
    }
    return ((following | ~0u >> filled) & ~(~0u >> needed)) | skip;
}

PORTABLE SegmentReader open_segment(const Step *step, uint32_t segment, uint32_t seam) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    const uint32_t *slot = segment_slot(step, segment);
    const uint32_t bits = scratch_of(step).bits[segment];
    const bool fits_slot = bits <= 32 * encoding->slot_words;
    const uint32_t own = fits_slot && bits % 32 ? slot[bits / 32] & ~(~0u >> bits % 32) : 0;
    const uint32_t skip = seam % 8, borrowed = seam - skip;
    SegmentReader reader = {slot,
                            bits / 32,
                            {own | borrowed >> bits % 32, funnel_right(borrowed, 0, bits)},
                            skip,
                            (bits + 7 - skip) / 8,
                            fits_slot};
    return reader;
}

/* The segment's bytes from `offset`, each word's first on top, with zeros past its end. */
PORTABLE FourWords read_sixteen(const SegmentReader *reader, uint32_t offset) {
    const uint32_t *words = reader->slot + offset / 4;
    const int32_t whole = (int32_t)(reader->whole_words - offset / 4);
    FourWords loaded = {{0}}, sixteen;
    if (whole > 0)
        loaded = *(const FourWords *)words;
    uint32_t next = whole > 4 ? words[4] : 0;
    UNROLLED for (int32_t index = 4; index >= 0; index--) {
        uint32_t word = index == 4 ? next : loaded.words[index];
        if (index >= whole)
            word = index == whole ? reader->tail[0] : index == whole + 1 ? reader->tail[1] : 0;
        if (index < 4)
            sixteen.words[index] = funnel_left(word, next, reader->skip);
        next = word;
    }
    return sixteen;
}

/* How many of the bytes are 0xff, and so need a zero after them. */
PORTABLE uint32_t count_stuffing(FourWords sixteen) {
    uint32_t marks = 0;
    UNROLLED for (int index = 0; index < 4; index++) {
        const uint32_t four = sixteen.words[index];
        marks |= (((four & 0x7f7f7f7f) + 0x01010101) & four & 0x80808080) >> index;
    }
    return count_ones(marks);
}

/* The piece holds zeros beforehand. */
PORTABLE void stuff_sixteen(Piece *piece, uint32_t place, FourWords sixteen) {
    UNROLLED for (uint32_t index = 0; index < 16; index++) {
        const uint32_t byte = pick_bytes(sixteen.words[index / 4], 0, 0x4443 - index % 4);
        ((uint8_t *)piece->vectors + index)[place] = (uint8_t)byte;
        if (byte == 0xff)
            place++;
    }
}

/* One thread's share of copying the piece's bytes from `start`, which is below 16, up to `end`.
 * The ragged ends go byte by byte, as other segments own the rest of those vectors. */
PORTABLE void copy_piece(const Piece *piece, uint32_t start, uint32_t end, FourWords *target,
                         uint32_t thread) {
    ROLLED for (uint32_t vector = 1 + thread; vector < end / 16; vector += PIECE_THREADS) {
        target[vector] = piece->vectors[vector];
    }
    const uint32_t place = thread < 16 || end < 16 ? thread : end / 16 * 16 + thread % 16;
    if (place >= start && place < end)
        ((uint8_t *)target)[place] = ((const uint8_t *)piece->vectors)[place];
}
