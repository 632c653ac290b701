/* Joins the IDAT chunks into one stream, and checks their CRCs. */
#pragma once

#include "kernels/checksums.h"
#include "kernels/png_decode/scratch.h"

enum { JOINING_THREADS = 32 };

#define CRC_PAST_ALL_THREADS 0xd7bbfe6au /* x^1024, which passes a word of each */
#define CRC_AFTER_IDAT 0xca50f9e1u       /* the register once it has read that name */

PORTABLE const PngPiece *png_pieces(const Step *step) {
    return (const PngPiece *)((const PngDecodingTable *)step->table + 1);
}

PORTABLE void copy_piece(const uint8_t *file, PngPiece piece, uint8_t *stream, uint32_t thread) {
    const uint32_t head = least(piece.bytes, -piece.in_stream % 4),
                   words = (piece.bytes - head) / 4;
    for (uint32_t word = thread; word < words; word += JOINING_THREADS)
        ((AnyWord *)(stream + piece.in_stream + head))[word] =
            word_at(file, piece.in_file + head + 4 * word);
    const uint32_t edge = thread < head ? thread : thread + 4 * words;
    if (edge < piece.bytes)
        stream[piece.in_stream + edge] = file[piece.in_file + edge];
}

/* Threads take words in rotation, counted from the end, since zeros in front change no CRC. */
PORTABLE uint32_t crc_share(const uint8_t *file, PngPiece piece, uint32_t thread) {
    const uint32_t words = (piece.bytes + 3) / 4, end = piece.in_file + piece.bytes;
    if (thread >= words)
        return 0;
    uint32_t back = thread + (words - 1 - thread) / JOINING_THREADS * JOINING_THREADS;
    uint32_t crc = word_at(file, end - 4 * (back + 1));
    if (back == words - 1)
        crc &= UINT32_MAX << 8 * (-piece.bytes % 4);
    while (back > thread) {
        back -= JOINING_THREADS;
        crc = crc_multiply(crc, CRC_PAST_ALL_THREADS) ^ word_at(file, end - 4 * (back + 1));
    }
    return crc_pass_bytes(crc, 4 * (thread + 1) + piece.bytes_after);
}

/* `crc` is in shared memory. The first piece's unit also clears the progress. */
PORTABLE void join_piece(const Step *step, uint32_t index, uint32_t *crc) {
    const PngBuffers buffers = png_buffers(step);
    const PngPiece piece = png_pieces(step)[index];
    const uint8_t *file = step->source.data;
    assume_global(file);
    EACH_THREAD (thread, JOINING_THREADS) {
        if (thread == 0)
            *crc = 0;
        if (thread == 0 && index == 0)
            memset(buffers.progress, 0, sizeof *buffers.progress);
        copy_piece(file, piece, buffers.stream, thread);
    }
    EACH_THREAD (thread, JOINING_THREADS)
        shared_xor(crc, crc_share(file, piece, thread));
    EACH_THREAD (thread, JOINING_THREADS) {
        if (thread == 0)
            buffers.piece_crcs[index] = *crc;
    }
}

/* Whether the chunk that starts with this piece is intact, if one does. */
PORTABLE bool chunk_is_intact(const Step *step, uint32_t index) {
    const PngPiece *piece = png_pieces(step) + index;
    if (index > 0 && piece[-1].bytes_after > 0)
        return true;
    const uint32_t *crcs = png_buffers(step).piece_crcs + index;
    const uint32_t bytes = piece->bytes + piece->bytes_after;
    uint32_t crc = crc_pass_bytes(CRC_AFTER_IDAT, bytes);
    for (uint32_t number = 0; number * PNG_PIECE_BYTES < bytes; number++)
        crc ^= crcs[number];
    return ~crc == read_big_endian(step->source.data + piece->in_file + bytes);
}
