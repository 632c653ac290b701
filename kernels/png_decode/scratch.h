/* What the decoder's passes hand to each other. */
#pragma once

#include "image/step.h"
#include "kernels/block.h"

/* Unfiltering takes this many bytes at a time, which are whole pixels of every kind. */
enum { GROUP_BYTES = 24 };

/* The fixed codes have two unused symbols more in each alphabet. */
enum { LITERAL_CODES = 288, DISTANCE_CODES = 32 };

typedef enum { AT_START, AT_BLOCK, IN_STORED_BLOCK, IN_CODED_BLOCK, AT_TRAILER } InflatePlace;

/* Where the serial passes stand between turns. Starts as zeros. */
typedef struct __attribute__((aligned(16))) {
    uint32_t verdict; /* a PngIrregularity */
    InflatePlace place;
    uint32_t position; /* in bits */
    uint32_t written;
    uint32_t max_distance;
    bool is_last_block;
    uint32_t stored_bytes;                            /* that are left of their block */
    uint32_t block_start, last_block_bits, tile_bits; /* for guessing how far the next tile goes */
    uint32_t rounds;                                  /* a measure of the time so far */
    uint32_t byte_sum, weighted_sum;                  /* for Adler-32 */
    uint32_t unfiltering_step;
    uint8_t code_lengths[LITERAL_CODES + DISTANCE_CODES];
} PngProgress;

typedef struct {
    PngProgress *progress;
    uint32_t *piece_crcs;
    uint8_t *stream;
    uint8_t *filtered;
    uint8_t *rows; /* unfiltered, each padded to whole groups */
    size_t bytes;
} PngBuffers;

PORTABLE uint32_t png_inflated_bytes(const Step *step) {
    return (step->png_decoding.row_bytes + 1) * (uint32_t)step->target.height;
}

PORTABLE uint32_t png_row_groups(const Step *step) {
    return (step->png_decoding.row_bytes + GROUP_BYTES - 1) / GROUP_BYTES;
}

PORTABLE uint8_t *reserve_buffer(const Step *step, size_t bytes, size_t *used) {
    const size_t offset = *used;
    *used += align_up(bytes, IMAGE_ROW_ALIGNMENT);
    uint8_t *buffer = step->scratch ? step->scratch + offset : NULL;
    assume_global(buffer);
    return buffer;
}

PORTABLE PngBuffers png_buffers(const Step *step) {
    const PngDecoding *decoding = &step->png_decoding;
    PngBuffers buffers;
    buffers.bytes = 0;
    buffers.progress = (PngProgress *)reserve_buffer(step, sizeof(PngProgress), &buffers.bytes);
    buffers.piece_crcs =
        (uint32_t *)reserve_buffer(step, decoding->piece_count * sizeof(uint32_t), &buffers.bytes);
    buffers.stream = reserve_buffer(step, decoding->stream_bytes, &buffers.bytes);
    buffers.filtered =
        reserve_buffer(step, (size_t)png_inflated_bytes(step) + 2 * GROUP_BYTES, &buffers.bytes);
    buffers.rows = reserve_buffer(
        step,
        (size_t)png_row_groups(step) * GROUP_BYTES * (size_t)step->target.height + GROUP_BYTES,
        &buffers.bytes);
    return buffers;
}

PORTABLE uint32_t read_big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}
