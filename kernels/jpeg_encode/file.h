/* Where the segments go in the file, and the markers around them. */
#pragma once

#include "kernels/jpeg_encode/stuffing.h"

enum { JOINING_THREADS = ENCODING_GROUP_SEGMENTS * PIECE_THREADS, END_MARKER_BYTES = 2 };

/* The segments that one unit joins, a warp for each. The last of a scan may be short. */
typedef struct {
    uint32_t scan;
    uint32_t first, scan_start, scan_end; /* segments */
} Group;

PORTABLE Group find_group(const Step *step, uint32_t index) {
    const ScanPart part = find_part(step, CUT_GROUPS, index);
    Group group = {part.scan, part.first_segment + part.index * ENCODING_GROUP_SEGMENTS,
                   part.first_segment, part.first_segment + part.size->parts[CUT_SEGMENTS]};
    return group;
}

/* One thread's share of the sum of the values from `from` up to `end`, which no thread of the
 * launch writes. The ragged ends go one by one. */
PORTABLE uint32_t sum_share(const uint32_t *values, uint32_t from, uint32_t end, uint32_t thread) {
    const uint32_t whole_from = least((from + 3) & ~3u, end);
    const uint32_t whole_end = end - (end - whole_from) % 4;
    const uint32_t single = thread < 4 ? from + thread : whole_end + thread - 4;
    uint32_t share = single < (thread < 4 ? whole_from : end) ? load_word(values + single) : 0;
    assume_global(values);
    ROLLED for (uint32_t index = whole_from + 4 * thread; index < whole_end;
                index += 4 * JOINING_THREADS) {
        const FourWords four = *(const FourWords *)(values + index);
        share += four.words[0] + four.words[1] + four.words[2] + four.words[3];
    }
    return share;
}

PORTABLE uint8_t *file_start(const Step *step) {
    return step->target.data + sizeof(StreamHeader);
}

PORTABLE uint32_t frame_bytes(const Step *step, const Group *group) {
    return group->scan == 0 ? tables_of(step)->frame_bytes : 0;
}

/* That stand before the coded data of one of the group's segments. */
PORTABLE uint32_t header_bytes(const Step *step, const Group *group, uint32_t segment) {
    if (segment != group->scan_start)
        return 0;
    return frame_bytes(step, group) + scan_huffman(step, group->scan)->header_bytes;
}

PORTABLE uint8_t frame_byte(const Step *step, uint32_t position) {
    const EncodingTables *tables = tables_of(step);
    const uint32_t size = (uint32_t)step->source.height << 16 | (uint32_t)step->source.width;
    const uint32_t in_size = position - tables->size_position;
    return (uint8_t)(in_size < 4 ? size >> (24 - 8 * in_size) : tables->frame[position]);
}

/* One thread's share of it, if the group has one and it fits. */
PORTABLE void write_header(const Step *step, const Group *group, uint64_t start, uint32_t thread) {
    const uint32_t bytes = header_bytes(step, group, group->first);
    if (start + bytes > stream_capacity(&step->target))
        return;
    ROLLED for (uint32_t index = thread; index < bytes; index += JOINING_THREADS) {
        const uint32_t frame = frame_bytes(step, group);
        file_start(step)[start + index] =
            index < frame ? frame_byte(step, index)
                          : scan_huffman(step, group->scan)->header[index - frame];
    }
}

/* `end` is that of the last segment in the file, and `longest` the most bits of any. */
PORTABLE void finish_stream(const Step *step, uint64_t end, uint32_t longest) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    uint64_t bytes = end + END_MARKER_BYTES;
    if (longest > 32 * encoding->slot_words) {
        const uint64_t for_slots = encoding_capacity_for_slot(encoding, longest);
        bytes = bytes > for_slots ? bytes : for_slots;
    }
    if (bytes <= stream_capacity(&step->target)) {
        file_start(step)[end] = 0xff;
        file_start(step)[end + 1] = 0xd9;
    }
    StreamHeader header = {bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX, 0, {0}};
    *(StreamHeader *)step->target.data = header;
}
