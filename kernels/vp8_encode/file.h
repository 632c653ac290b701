/* The last pass: the partitions in a WebP file (RFC 6386, section 9.1, and RFC 9649, section 2.5).
 */
#pragma once

#include "kernels/vp8_encode/decisions.h"

enum { FILE_THREADS = 256, FILE_UNIT_BYTES = 16 << 10, RIFF_BYTES = 20 };

/* So that the capacity which holds the decisions is likely to hold the file too. */
enum { FEWEST_DECISIONS_PER_BYTE = 7 };

PORTABLE uint32_t file_units(const Step *step) {
    return (uint32_t)(align_up(stream_capacity(&step->target), FILE_UNIT_BYTES) / FILE_UNIT_BYTES);
}

PORTABLE uint8_t *put_number(uint8_t *next, uint32_t number, int bytes) {
    for (int index = 0; index < bytes; index++)
        *next++ = (uint8_t)(number >> 8 * index);
    return next;
}

PORTABLE uint8_t *put_name(uint8_t *next, const char *name) {
    while (*name)
        *next++ = (uint8_t)*name++;
    return next;
}

/* The sizes of the token partitions, but for the last, follow the modes. */
PORTABLE uint64_t partition_position(const Step *step, uint32_t partition) {
    uint64_t position = RIFF_BYTES + VP8_START_BYTES;
    for (uint32_t earlier = 0; earlier < partition; earlier++)
        position += vp8_scratch(step).frame->encoders[earlier].bytes;
    return position +
           (partition > 0 ? VP8_SIZE_BYTES * (step->vp8_encoding.token_partitions - 1) : 0);
}

PORTABLE void frame_file(const Step *step, uint8_t *file, uint32_t end) {
    const BoolEncoder *encoders = vp8_scratch(step).frame->encoders;
    const uint32_t is_shown = 1 << 4;
    uint8_t *next = put_number(put_name(file, "RIFF"), end + end % 2 - 8, 4);
    next = put_number(put_name(next, "WEBPVP8 "), end - RIFF_BYTES, 4);
    next = put_number(next, encoders->bytes << VP8_TAG_FLAG_BITS | is_shown, VP8_SIZE_BYTES);
    next = put_number(next, 0x2a019d, 3);
    next = put_number(next, (uint32_t)(step->source.width | step->source.height << 16), 4);
    next += encoders->bytes;
    for (uint32_t partition = 1; partition < step->vp8_encoding.token_partitions; partition++)
        next = put_number(next, encoders[partition].bytes, VP8_SIZE_BYTES);
    put_number(file + end, 0, (int)end % 2);
}

PORTABLE StreamHeader stream_header(const Step *step) {
    const Frame *frame = vp8_scratch(step).frame;
    const uint32_t partitions = 1 + step->vp8_encoding.token_partitions;
    const bool is_coded = decisions_fit(step);
    const uint64_t bytes = is_coded ? align_up(partition_position(step, partitions), 2)
                                    : frame->groups * GROUP_DECISIONS / FEWEST_DECISIONS_PER_BYTE;
    bool is_oversized = bytes > VP8_MAX_TOKEN_PARTITIONS * VP8_TOKEN_PARTITION_LIMIT;
    for (uint32_t partition = 0; is_coded && partition < partitions; partition++)
        is_oversized |= frame->encoders[partition].bytes >=
                        (partition ? VP8_TOKEN_PARTITION_LIMIT : VP8_MODE_PARTITION_LIMIT);
    StreamHeader header = {is_oversized ? UINT32_MAX : (uint32_t)bytes, is_oversized, {0, 0}};
    return header;
}

PORTABLE void write_file_share(const Step *step, uint32_t unit, uint32_t thread) {
    const StreamHeader header = stream_header(step);
    const bool is_first = unit == 0 && thread == 0;
    if (is_first)
        *(StreamHeader *)step->target.data = header;
    const uint32_t from = unit * FILE_UNIT_BYTES,
                   partitions = 1 + step->vp8_encoding.token_partitions;
    if (header.bytes > stream_capacity(&step->target) || from >= header.bytes)
        return;
    uint8_t *file = step->target.data + sizeof header;
    if (is_first)
        frame_file(step, file, (uint32_t)partition_position(step, partitions));
    for (uint32_t partition = 0; partition < partitions; partition++) {
        const Digit *digits = (const Digit *)partition_start(step, partition);
        const uint32_t start = (uint32_t)partition_position(step, partition);
        const uint32_t end = least(start + vp8_scratch(step).frame->encoders[partition].bytes,
                                   from + FILE_UNIT_BYTES);
        for (uint32_t at = (start > from ? start : from) + thread; at < end; at += FILE_THREADS)
            file[at] = byte_of_digits(digits, at - start);
    }
}
