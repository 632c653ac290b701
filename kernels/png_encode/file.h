/* Puts the segments' chunks together as a file. */
#pragma once

#include "image/stream.h"
#include "kernels/checksums.h"
#include "kernels/png_encode/scratch.h"

enum { FILE_THREADS = 256, CHUNK_NUMBER_BYTES = 4 };

/* Over some segments. The sums of Adler-32 are below its modulus for one thread's. */
typedef struct {
    uint32_t bytes, byte_sum, weighted_sum;
} FileTotals;

/* Threads take consecutive runs of `count` things. */
PORTABLE uint32_t share_start(uint32_t count, uint32_t thread) {
    return least((count + FILE_THREADS - 1) / FILE_THREADS * thread, count);
}

PORTABLE uint8_t *file_of(const Step *step) {
    return step->target.data + sizeof(StreamHeader);
}

PORTABLE void store_number(uint8_t *bytes, uint32_t number) {
    for (int index = 0; index < CHUNK_NUMBER_BYTES; index++)
        bytes[index] = (uint8_t)(number >> (24 - 8 * index));
}

/* Writes the length before a chunk's name and data, and the CRC after them. */
PORTABLE void frame_chunk(uint8_t *chunk, uint32_t named_bytes, uint32_t crc_pieces) {
    store_number(chunk, named_bytes - CHUNK_NAME_BYTES);
    store_number(chunk + CHUNK_NUMBER_BYTES + named_bytes, ~crc_pieces);
}

/* Returns the end of the chunk. */
PORTABLE uint8_t *write_small_chunk(uint8_t *chunk, const uint8_t *named, uint32_t bytes) {
    for (uint32_t index = 0; index < bytes; index++)
        chunk[CHUNK_NUMBER_BYTES + index] = named[index];
    frame_chunk(chunk, bytes, crc_piece(named, 0, bytes, bytes));
    return chunk + CHUNK_NUMBER_BYTES + bytes + CHUNK_NUMBER_BYTES;
}

PORTABLE FileTotals total_share(const Step *step, uint32_t thread) {
    const SegmentRecord *records = png_scratch(step).records;
    const uint32_t count = step->png_encoding.segment_count;
    FileTotals totals = {0, 0, 0};
    for (uint32_t at = share_start(count, thread); at < share_start(count, thread + 1); at++) {
        totals.bytes += records[at].bytes + 2 * CHUNK_NUMBER_BYTES;
        totals.byte_sum = (totals.byte_sum + records[at].byte_sum) % ADLER_MODULUS;
        totals.weighted_sum = (totals.weighted_sum + records[at].weighted_sum) % ADLER_MODULUS;
    }
    return totals;
}

PORTABLE void place_share(const Step *step, uint32_t thread, uint32_t bytes_before) {
    SegmentRecord *records = png_scratch(step).records;
    const uint32_t count = step->png_encoding.segment_count;
    uint32_t position = PNG_OPENING_BYTES + bytes_before;
    for (uint32_t at = share_start(count, thread); at < share_start(count, thread + 1); at++) {
        records[at].position = position;
        position += records[at].bytes + 2 * CHUNK_NUMBER_BYTES;
    }
}

/* Only text and flat graphics shrink this much. Strips and segments then cost more than half again
 * of what one search through the whole stream gives. */
PORTABLE bool suits_the_cpu(const PngEncoding *encoding, FileTotals totals) {
    return totals.bytes < encoding->filtered_bytes / 12;
}

PORTABLE void write_opening(uint8_t *file, const Image *image) {
    store_number(file, 0x89504e47);
    store_number(file + 4, 0x0d0a1a0a);
    uint8_t header[17] = {'I', 'H', 'D', 'R'};
    store_number(header + 4, (uint32_t)image->width);
    store_number(header + 8, (uint32_t)image->height);
    header[12] = (uint8_t)(8 * bytes_of_type(image->type));
    header[13] = (uint8_t)((image->channels > 2 ? 2 : 0) | (image_has_alpha(image) ? 4 : 0));
    write_small_chunk(file + 8, header, sizeof header);
}

PORTABLE void write_closing(uint8_t *closing, uint32_t adler) {
    /* The last deflate block is empty, with fixed codes. */
    uint8_t last[10] = {'I', 'D', 'A', 'T', 3, 0};
    const uint8_t end[4] = {'I', 'E', 'N', 'D'};
    store_number(last + 6, adler);
    write_small_chunk(write_small_chunk(closing, last, sizeof last), end, sizeof end);
}

/* For one thread, with the totals of all. Writes everything but the segments' chunks. */
PORTABLE void outline_file(const Step *step, FileTotals totals) {
    const PngEncoding *encoding = &step->png_encoding;
    const StreamHeader header = {PNG_OPENING_BYTES + totals.bytes + PNG_CLOSING_BYTES,
                                 suits_the_cpu(encoding, totals),
                                 {0, 0}};
    *(StreamHeader *)step->target.data = header;
    if (header.bytes > stream_capacity(&step->target))
        return;
    const uint32_t low = (1 + totals.byte_sum) % ADLER_MODULUS;
    const uint32_t high = (encoding->filtered_bytes + totals.weighted_sum) % ADLER_MODULUS;
    write_opening(file_of(step), &step->source);
    write_closing(file_of(step) + PNG_OPENING_BYTES + totals.bytes, high << 16 | low);
}

PORTABLE bool file_fits(const Step *step) {
    return ((const StreamHeader *)step->target.data)->bytes <= stream_capacity(&step->target);
}

/* Returns the thread's piece of the chunk's CRC. */
PORTABLE uint32_t copy_chunk(const Step *step, uint32_t segment, uint32_t thread) {
    const SegmentRecord record = png_scratch(step).records[segment];
    const uint8_t *slot = png_slot(step, segment);
    uint8_t *named = file_of(step) + record.position + CHUNK_NUMBER_BYTES;
    for (uint32_t index = thread; index < record.bytes; index += FILE_THREADS)
        named[index] = slot[index];
    return crc_piece(slot, share_start(record.bytes, thread), share_start(record.bytes, thread + 1),
                     record.bytes);
}

PORTABLE void frame_segment(const Step *step, uint32_t segment, uint32_t crc_pieces) {
    const SegmentRecord record = png_scratch(step).records[segment];
    frame_chunk(file_of(step) + record.position, record.bytes, crc_pieces);
}
