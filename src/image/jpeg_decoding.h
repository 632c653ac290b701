/* Huffman scans to planes of grey or RGB, with the pixels of libjpeg-turbo. The step's source runs
 * from the first scan's first byte to the end of the file. */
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
    JpegSampling luma, chroma; /* chroma is no finer than luma, and zero for grey */
    int32_t restart_interval;  /* in MCUs; 0 for none */
    int32_t code_pair_count;   /* no two pairs are equal */
    int32_t code_pairs[3];     /* which of them each component uses */
    bool has_script; /* several scans: the last three fields mean nothing, and the table is a
                        JpegScript */
} JpegDecoding;

/* As in a DHT segment, and known to be a prefix code in which no code is all ones. */
typedef struct {
    uint8_t counts[16];
    uint8_t values[256];
} JpegCodeList;

typedef struct {
    JpegCodeList dc, ac;
} JpegCodePair;

/* The step's table, for a file of one scan. */
typedef struct {
    uint16_t quantisers[3][64]; /* row by row */
    JpegCodePair code_pairs[3];
} JpegDecodingTables;

enum { JPEG_MAX_SCANS = 32, JPEG_MAX_SCRIPT_CODES = 48, JPEG_MAX_LOW_BIT = 4 };

/* What a list's values mean. In a progression one symbol can end many blocks. */
typedef enum {
    JPEG_CODES_DC,
    JPEG_CODES_AC,
    JPEG_CODES_AC_FIRST,
    JPEG_CODES_AC_REFINING
} JpegCodeUse;

typedef struct {
    JpegCodeUse use;
    JpegCodeList list;
} JpegScriptCodes;

typedef struct {
    uint32_t start, end;              /* of its data in the source */
    int32_t restart_interval;         /* in its own MCUs; 0 for none */
    uint8_t components;               /* a bit for each */
    uint8_t first, last;              /* its band of zigzag indices */
    uint8_t low_bit;                  /* the lowest of each coefficient that it holds */
    bool refines;                     /* earlier scans hold the bits above that one */
    uint8_t dc_codes[3], ac_codes[3]; /* by component, as far as it needs them */
} JpegScan;

/* The step's table, for a file of several scans. They bring every bit of every coefficient once, in
 * an order that the standard allows. The table may end after the last of the codes. */
typedef struct {
    uint16_t quantisers[3][64];
    int32_t scan_count, code_count;
    JpegScan scans[JPEG_MAX_SCANS];
    JpegScriptCodes codes[JPEG_MAX_SCRIPT_CODES];
} JpegScript;

/* What the step stores in Step.irregularity. */
typedef enum {
    JPEG_REGULAR,
    JPEG_BAD_RESTART,
    JPEG_BAD_CODE,
    JPEG_WRONG_BLOCK_COUNT,
    JPEG_UNSYNCHRONISED,
    JPEG_OUT_OF_RANGE,
} JpegIrregularity;
