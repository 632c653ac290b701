/* A PNG without interlacing to planes, with the pixels of libpng. The step's source is the file. */
#pragma once

#include "base/numbers.h"

/* Positions in the stream are counted in bits. */
enum { PNG_DECODING_MAX_FILE_BYTES = 256 << 20, PNG_DECODING_MAX_FILTERED_BYTES = 1 << 30 };
enum { PNG_PIECE_BYTES = 16 << 10, PNG_PALETTE_ENTRIES = 256 };

typedef struct {
    uint32_t depth;        /* the bits of a stored sample */
    uint32_t channels;     /* stored; with one fewer than the target, `key` is transparent */
    uint32_t row_bytes;    /* without the byte that names the filter */
    uint32_t stream_bytes; /* in all IDAT chunks */
    uint32_t piece_count;
    uint32_t palette_entries; /* 0 unless samples are looked up */
    uint16_t key[3];
} PngDecoding;

/* A part of an IDAT chunk's body, of up to PNG_PIECE_BYTES. An empty chunk has an empty one. */
typedef struct {
    uint32_t in_file, in_stream, bytes;
    uint32_t bytes_after; /* in its chunk */
} PngPiece;

/* The step's table. Its pieces follow it. */
typedef struct {
    uint8_t palette[PNG_PALETTE_ENTRIES][4]; /* the target's channels */
} PngDecodingTable;

/* What the step stores in Step.irregularity. */
typedef enum {
    PNG_REGULAR,
    PNG_BAD_CHECKSUM,
    PNG_BAD_HEADER,
    PNG_BAD_CODE,
    PNG_WRONG_LENGTH,
    PNG_TOO_SERIAL,
    PNG_BAD_FILTER,
    PNG_BAD_INDEX,
} PngIrregularity;
