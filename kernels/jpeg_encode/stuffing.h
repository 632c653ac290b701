/* From the segments' strings of bits to the bytes of the file. A byte belongs to the segment that
 * holds its first bit. */
#pragma once

#include "kernels/jpeg_encode/scratch.h"
#include "kernels/jpeg_encode/words.h"

enum { END_MARKER_BYTES = 2 };

typedef struct {
    const uint32_t *slot;
    uint32_t bits;
    uint32_t following; /* the next 32 bits of the file */
    uint32_t skip;
    uint32_t bytes; /* before stuffing */
    bool is_whole;  /* the slot was large enough */
} SegmentReader;

/* `skip` is as in Scratch. */
PORTABLE SegmentReader open_segment(const Step *step, uint32_t segment, uint32_t skip) {
    const JpegEncoding *encoding = &step->jpeg_encoding;
    const uint32_t *slot = segment_slot(step, segment);
    const uint32_t bits = scratch_of(step).bits[segment];
    const uint32_t following =
        segment + 1 < encoding->segment_count ? slot[encoding->slot_words] : ~0u;
    SegmentReader reader = {
        slot, bits, following, skip, (bits + 7 - skip) / 8, bits <= 32 * encoding->slot_words};
    return reader;
}

PORTABLE uint32_t read_word(const SegmentReader *reader, uint32_t index) {
    const uint32_t own = 32 * index < reader->bits ? reader->slot[index] : ~0u;
    const uint32_t last = reader->bits / 32;
    return own & funnel_right(index > last ? reader->following : ~0u,
                              index == last ? reader->following : ~0u, reader->bits);
}

/* Four of the segment's bytes from `offset`, the first on top, with zeros past its end. */
PORTABLE uint32_t read_four(const SegmentReader *reader, uint32_t offset) {
    if (offset >= reader->bytes)
        return 0;
    const uint32_t four =
        funnel_left(read_word(reader, offset / 4), read_word(reader, offset / 4 + 1), reader->skip);
    const uint32_t left = reader->bytes - offset;
    return left < 4 ? four & ~(~0u >> 8 * left) : four;
}

/* How many of the bytes are 0xff, and so need a zero after them. */
PORTABLE uint32_t count_stuffing(uint32_t four) {
    return count_ones(((four & 0x7f7f7f7f) + 0x01010101) & four & 0x80808080);
}

/* `target` is where the segment's bytes would start if the stuffing so far all came first. */
PORTABLE void write_four(const SegmentReader *reader, uint32_t offset, uint32_t four,
                         uint8_t *target) {
    target += offset;
    UNROLLED for (uint32_t index = 0; index < 4; index++) {
        const uint8_t byte = (uint8_t)(four >> (24 - 8 * index));
        if (offset + index < reader->bytes)
            target[index] = byte;
        if (byte == 0xff)
            (++target)[index] = 0;
    }
}

PORTABLE uint8_t *file_start(const Step *step) {
    return step->target.data + sizeof(StreamHeader);
}

PORTABLE uint8_t header_byte(const Step *step, const EncodingTables *tables, uint32_t position) {
    const uint32_t size = (uint32_t)step->source.height << 16 | (uint32_t)step->source.width;
    const uint32_t in_size = position - tables->size_position;
    return in_size < 4 ? (uint8_t)(size >> (24 - 8 * in_size)) : tables->header[position];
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
    StreamHeader header = {bytes < UINT32_MAX ? (uint32_t)bytes : UINT32_MAX, {0}};
    *(StreamHeader *)step->target.data = header;
}
