/* Inflates a zlib stream (RFC 1950) in one thread block: block after block and tile after tile, but
 * with all threads at work on each. */
#pragma once

#include "kernels/checksums.h"
#include "kernels/png_decode/block_header.h"
#include "kernels/png_decode/spans.h"

/* Past this, as with thousands of tiny blocks, a core is several times as fast. */
enum { FREE_ROUNDS = 2048, BYTES_PER_ROUND = 128 };

PORTABLE void start_stream(const Inflation *inflation, PngProgress *progress) {
    enum { DEFLATE = 8, LARGEST_WINDOW = 7, HAS_DICTIONARY = 0x20 };
    const uint32_t method = inflation->stream[0], flags = inflation->stream[1];
    if (method % 16 != DEFLATE || method / 16 > LARGEST_WINDOW || (flags & HAS_DICTIONARY) ||
        (method << 8 | flags) % 31 != 0)
        progress->verdict = PNG_BAD_HEADER;
    progress->max_distance = 256u << method / 16;
    progress->position = 16;
    progress->tile_bits = TILE_BITS;
    progress->place = AT_BLOCK;
}

PORTABLE PngIrregularity check_trailer(const Inflation *inflation, const PngProgress *progress) {
    const uint32_t trailer = (progress->position + 7) / 8, bytes = inflation->inflated_bytes;
    if (trailer + 4 != inflation->stream_bytes || progress->written != bytes)
        return PNG_WRONG_LENGTH;
    const uint32_t adler = (progress->weighted_sum + bytes) % ADLER_MODULUS << 16 |
                           (progress->byte_sum + 1) % ADLER_MODULUS;
    return adler == read_big_endian(inflation->stream + trailer) ? PNG_REGULAR : PNG_BAD_CHECKSUM;
}

/* The rest are for all threads. */

PORTABLE void copy_stored_tile(const Inflation *inflation, Inflater *inflater) {
    PngProgress *progress = &inflater->progress;
    const uint32_t taken_up = progress->written % OWN_CELLS, first = progress->position / 8;
    const uint32_t bytes = least(progress->stored_bytes, TILE_CELLS - taken_up);
    EACH_THREAD (thread, INFLATER_THREADS) {
        for (uint32_t index = thread; index < least(bytes, inflation->stream_bytes - first);
             index += INFLATER_THREADS)
            inflater->tile.cells[taken_up + index] =
                (uint16_t)(BYTE_CELL | inflation->stream[first + index]);
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread > 0)
            continue;
        inflater->tile_end = taken_up + bytes;
        progress->position += 8 * bytes;
        progress->stored_bytes -= bytes;
        if (progress->stored_bytes == 0)
            progress->place = progress->is_last_block ? AT_TRAILER : AT_BLOCK;
    }
}

PORTABLE void inflate_tile(const Inflation *inflation, Inflater *inflater, AdlerSums *sums) {
    PngProgress *progress = &inflater->progress;
    const uint32_t written = progress->written, origin = written - written % OWN_CELLS;
    const uint32_t left = inflation->inflated_bytes - origin;
    uint8_t *bytes = inflation->inflated + origin;
    const bool is_stored = progress->place == IN_STORED_BLOCK;
    if (is_stored)
        copy_stored_tile(inflation, inflater);
    const bool has_matches = !is_stored && spell_tile(inflation, inflater);
    const uint32_t end = inflater->tile_end;
    const bool is_written = !progress->verdict && end <= left && origin + end > written;
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (is_written && origin + thread < written)
            inflater->tile.cells[thread] = (uint16_t)(BYTE_CELL | bytes[thread]);
    }
    if (is_written && has_matches)
        resolve_matches(&inflater->tile, end);
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (is_written)
            write_cells(&inflater->tile, end, bytes, left, thread, &sums[OWN(thread)]);
        if (thread == 0)
            progress->written = origin + end;
    }
}

PORTABLE PngIrregularity check_progress(const Inflation *inflation, const PngProgress *progress) {
    if (progress->verdict)
        return (PngIrregularity)progress->verdict;
    if (progress->position > 8 * inflation->stream_bytes ||
        progress->written > inflation->inflated_bytes)
        return PNG_WRONG_LENGTH;
    return progress->rounds > FREE_ROUNDS + progress->written / BYTES_PER_ROUND ? PNG_TOO_SERIAL
                                                                                : PNG_REGULAR;
}

PORTABLE PngIrregularity inflate_for_turn(const Inflation *inflation, TurnClock turn,
                                          Inflater *inflater, AdlerSums *sums) {
    const PngProgress *progress = &inflater->progress;
    PngIrregularity verdict = check_progress(inflation, progress);
    for (bool has_codes = false; !verdict && progress->place != AT_TRAILER;) {
        if (progress->place == AT_BLOCK) {
            read_block_header(inflation, inflater);
            has_codes = false;
        } else {
            if (progress->place == IN_CODED_BLOCK && !has_codes && !build_block_codes(inflater))
                return PNG_BAD_HEADER;
            has_codes = true;
            inflate_tile(inflation, inflater, sums);
        }
        verdict = check_progress(inflation, progress);
        if (turn_is_over(&turn))
            break;
    }
    return verdict;
}

/* One turn. Returns whether the stream needs another, and leaves its verdict in the progress. */
PORTABLE bool inflate_stream(const Step *step, TurnClock turn, Inflater *inflater) {
    const PngBuffers buffers = png_buffers(step);
    const Inflation inflation = {buffers.stream, buffers.filtered, step->png_decoding.stream_bytes,
                                 png_inflated_bytes(step)};
    PngProgress *progress = &inflater->progress;
    AdlerSums sums[PER_THREAD(INFLATER_THREADS)];
    EACH_THREAD (thread, INFLATER_THREADS) {
        sums[OWN(thread)].bytes = sums[OWN(thread)].weighted = 0;
        copy_share(progress, buffers.progress, sizeof *progress, thread, INFLATER_THREADS);
        for (uint32_t first = thread * OWN_CELLS; first < TILE_CELLS; first += STRIP_CELLS)
            clear_cells(&inflater->tile, first);
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread == 0 && progress->place == AT_START)
            start_stream(&inflation, progress);
    }
    const PngIrregularity verdict = inflate_for_turn(&inflation, turn, inflater, sums);
    EACH_THREAD (thread, INFLATER_THREADS) {
        shared_add(&progress->byte_sum, (uint32_t)(sums[OWN(thread)].bytes % ADLER_MODULUS));
        shared_add(&progress->weighted_sum, (uint32_t)(sums[OWN(thread)].weighted % ADLER_MODULUS));
    }
    EACH_THREAD (thread, INFLATER_THREADS) {
        if (thread > 0)
            continue;
        progress->byte_sum %= ADLER_MODULUS;
        progress->weighted_sum %= ADLER_MODULUS;
        progress->verdict = verdict || progress->place != AT_TRAILER
                                ? verdict
                                : check_trailer(&inflation, progress);
    }
    EACH_THREAD (thread, INFLATER_THREADS)
        copy_share(buffers.progress, progress, sizeof *progress, thread, INFLATER_THREADS);
    return !progress->verdict && progress->place != AT_TRAILER;
}
