/* What the encoder's passes hand to each other. */
#pragma once

#include "image/step.h"
#include "kernels/words.h"

enum {
    /* A run of ends of band stops once it has this many blocks, which the standard demands, or more
     * than this many correction bits, since libjpeg's buffer might not hold the next block's. */
    RUN_MAX_BLOCKS = 0x7fff,
    RUN_MAX_BITS = 937,
    LEVEL_VECTORS = 8, /* of a block */
};

/* Of a scan with optimised Huffman tables. */
typedef struct {
    EncodingHuffman huffman;
    uint32_t counts[2][ENCODING_SYMBOLS];
} Fitted;

/* A run of ends of band that has not stopped yet. */
typedef struct __attribute__((aligned(4))) {
    uint16_t blocks, bits;
} OpenRun;

/* What a tile makes of the run that enters it. */
typedef struct __attribute__((aligned(16))) {
    OpenRun leaving;
    uint32_t is_settled; /* `leaving` does not depend on what enters, and the rest is not set */
    uint32_t bits;
    uint16_t stops[RUN_MAX_BITS + 1]; /* by a run's bits: the block at which it has too many */
    OpenRun leaving_after[ENCODING_TILE_BLOCKS]; /* by the block at which the entering run stops */
} TileLink;

typedef struct {
    /* Each of these has an entry for every segment. */
    uint32_t *slots; /* bits from the top of each word down; ones fill the last word */
    uint32_t *bits;  /* the whole length, even where the slot cut it short */
    uint32_t *seams; /* see find_seam */
    uint32_t *bytes; /* in the file, with any header; a bound if the slot was too small */
    Fitted *fitted;  /* for each scan */

    /* The rest is only for progressive files. */
    FourWords *levels; /* by vector, then by component, then by block in its scans' order */
    /* For each block of each MCU: the first scan's difference, and then the second scan's bit. */
    int16_t *dc_values;
    TileLink *links;
    /* These have an entry for every block of every tile. */
    uint16_t *run_lengths; /* of the run that starts there, or 0 */
    uint8_t *endings;      /* see ending_of */
} Scratch;

/* Where each part after the slots begins, in bytes. */
typedef struct {
    size_t bits, seams, bytes, fitted, levels, dc_values, links, run_lengths, endings, end;
} ScratchLayout;

PORTABLE size_t level_blocks(const JpegEncoding *encoding) {
    return encoding->sizes[SCAN_OF_LUMA].blocks + 2 * encoding->sizes[SCAN_OF_CHROMA].blocks;
}

PORTABLE ScratchLayout scratch_layout(const JpegEncoding *encoding) {
    const size_t segments = encoding->parts[CUT_SEGMENTS], tiles = encoding->parts[CUT_TILES];
    const size_t array = align_up(segments * sizeof(uint32_t), sizeof(FourWords));
    const size_t dc_bytes = encoding->sizes[SCAN_OF_ALL].blocks * sizeof(int16_t);
    ScratchLayout at;
    at.bits = segments * encoding->slot_words * sizeof(uint32_t);
    at.seams = at.bits + array;
    at.bytes = at.seams + array;
    at.fitted = at.bytes + array;
    at.levels = at.fitted + (encoding->optimize ? encoding->scan_count * sizeof(Fitted) : 0);
    at.dc_values = at.levels + level_blocks(encoding) * LEVEL_VECTORS * sizeof(FourWords);
    at.links = at.dc_values + align_up(dc_bytes, sizeof(FourWords));
    at.run_lengths = at.links + tiles * sizeof(TileLink);
    at.endings = at.run_lengths + tiles * ENCODING_TILE_BLOCKS * sizeof(uint16_t);
    at.end = encoding->progressive ? at.endings + tiles * ENCODING_TILE_BLOCKS : at.levels;
    return at;
}

PORTABLE Scratch scratch_of(const Step *step) {
    const ScratchLayout at = scratch_layout(&step->jpeg_encoding);
    uint8_t *start = step->scratch;
    Scratch scratch = {(uint32_t *)start,
                       (uint32_t *)(start + at.bits),
                       (uint32_t *)(start + at.seams),
                       (uint32_t *)(start + at.bytes),
                       (Fitted *)(start + at.fitted),
                       (FourWords *)(start + at.levels),
                       (int16_t *)(start + at.dc_values),
                       (TileLink *)(start + at.links),
                       (uint16_t *)(start + at.run_lengths),
                       start + at.endings};
    return scratch;
}

PORTABLE uint32_t *segment_slot(const Step *step, uint32_t segment) {
    return scratch_of(step).slots + (size_t)segment * step->jpeg_encoding.slot_words;
}

PORTABLE const EncodingTables *tables_of(const Step *step) {
    return (const EncodingTables *)step->table;
}

/* Those that the scan is written with. */
PORTABLE const EncodingHuffman *scan_huffman(const Step *step, uint32_t scan) {
    return step->jpeg_encoding.optimize ? &scratch_of(step).fitted[scan].huffman
                                        : &tables_of(step)->standard;
}

/* A segment, group or tile. */
typedef struct {
    uint32_t scan;
    uint32_t index;                     /* in the scan */
    uint32_t first_segment, first_tile; /* of the scan */
    const ScanSize *size;
} ScanPart;

PORTABLE ScanPart first_scan(const Step *step) {
    ScanPart part = {0, 0, 0, 0, &step->jpeg_encoding.sizes[SCAN_OF_ALL]};
    return part;
}

PORTABLE void next_scan(const Step *step, ScanPart *part) {
    part->first_segment += part->size->parts[CUT_SEGMENTS];
    part->first_tile += part->size->parts[CUT_TILES];
    part->size = &step->jpeg_encoding.sizes[tables_of(step)->scans[++part->scan].kind];
}

PORTABLE ScanPart find_part(const Step *step, ScanCut cut, uint32_t index) {
    ScanPart part = first_scan(step);
    ROLLED for (; index >= part.size->parts[cut]; next_scan(step, &part)) {
        index -= part.size->parts[cut];
    }
    part.index = index;
    return part;
}
