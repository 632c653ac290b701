/* One sequential Huffman scan to planes of grey or RGB, with the pixels of libjpeg-turbo. The
 * step's source runs from the scan's first byte to the end of the file. Or, for a file of
 * several scans, the source is a JpegStoredHeader and the coefficients that follow it. */
#pragma once

#include "base/numbers.h"

enum { JPEG_DECODING_MAX_BYTES = 128 << 20, JPEG_DECODING_MAX_MCU_BLOCKS = 8 };

/* Blocks of a component in one MCU: 1 or 2 each way. */
typedef struct {
    int32_t across, down;
} JpegSampling;

typedef struct {
    int32_t width, height;     /* before reduction */
    int32_t reduction;         /* 1, 2, 4 or 8 */
    int32_t restart_interval;  /* in MCUs; 0 for none */
    JpegSampling luma, chroma; /* chroma is no finer than luma, and zero for grey */
    int32_t code_pair_count;   /* no two pairs are equal */
    int32_t code_pairs[3];     /* which of them each component uses */
    bool is_stored; /* the source is coefficients; the codes and the table mean nothing */
} JpegDecoding;

/* Each component's blocks follow, row by row, as 64 int16_t in natural order. */
typedef struct {
    uint32_t zeros[3];      /* for the decoder's own use */
    uint32_t is_unfinished; /* a progression that leaves bits out, which libjpeg would smooth */
    uint16_t quantisers[3][64];
} JpegStoredHeader;

/* Along either side, with the block that may only fill an MCU. */
PORTABLE size_t jpeg_stored_blocks(int32_t blocks) {
    return align_up((size_t)blocks, 2);
}

/* As in a DHT segment, and known to be a prefix code in which no code is all ones. */
typedef struct {
    uint8_t counts[16];
    uint8_t values[256];
} JpegCodeList;

typedef struct {
    JpegCodeList dc, ac;
} JpegCodePair;

/* The step's table. */
typedef struct {
    uint16_t quantisers[3][64]; /* row by row */
    JpegCodePair code_pairs[3];
} JpegDecodingTables;

/* What the step stores in Step.irregularity. */
typedef enum {
    JPEG_REGULAR,
    JPEG_BAD_RESTART,
    JPEG_BAD_CODE,
    JPEG_WRONG_BLOCK_COUNT,
    JPEG_UNSYNCHRONISED,
    JPEG_OUT_OF_RANGE,
    JPEG_UNFINISHED,
} JpegIrregularity;
