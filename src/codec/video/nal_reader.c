#include "codec/video/nal_reader.h"

enum { EMULATION_PREVENTION = 3, LONGEST_PREFIX = 30 };

/* 7.4.2: two zeros are never followed by a byte below 3, and the last byte is not 0. */
static bool is_escaped(Encoded unit) {
    const uint8_t *last = unit.data + unit.size - 1;
    if (*last == 0)
        return false;
    for (const uint8_t *zero = unit.data; (zero = memchr(zero, 0, (size_t)(last - zero))); zero++) {
        if (zero[1] == 0 && zero[2] < EMULATION_PREVENTION)
            return false;
    }
    return true;
}

NalReader nal_open(Encoded unit) {
    if (unit.size <= NAL_HEADER_BYTES || (unit.data[0] & 0x81) || unit.data[1] != 1 ||
        !is_escaped(unit))
        return (NalReader){.failed = true};
    return (NalReader){.unread = encoded_after(unit, NAL_HEADER_BYTES)};
}

bool nal_require(NalReader *reader, bool condition) {
    reader->failed |= !condition;
    return condition;
}

static bool take_byte(NalReader *reader) {
    if (reader->zeros == 2 && encoded_has(reader->unread, 0, "\3", 1)) {
        reader->unread = encoded_after(reader->unread, 1);
        reader->zeros = 0;
    }
    if (!nal_require(reader, reader->unread.size > 0))
        return false;
    reader->byte = reader->unread.data[0];
    reader->unread = encoded_after(reader->unread, 1);
    reader->zeros = reader->byte ? 0 : reader->zeros + 1;
    reader->bits_left = 8;
    return true;
}

bool nal_flag(NalReader *reader) {
    return !reader->failed && (reader->bits_left > 0 || take_byte(reader)) &&
           (reader->byte >> --reader->bits_left & 1);
}

int32_t nal_bits(NalReader *reader, int32_t count) {
    int32_t value = 0;
    while (count-- > 0)
        value = value << 1 | nal_flag(reader);
    return value;
}

void nal_skip(NalReader *reader, int32_t count) {
    while (count-- > 0)
        nal_flag(reader);
}

int32_t nal_unsigned(NalReader *reader, int32_t most) {
    int32_t length = 0;
    while (!nal_flag(reader) && nal_require(reader, length < LONGEST_PREFIX))
        length++;
    const int32_t value = (1 << length) - 1 + nal_bits(reader, length);
    nal_require(reader, value <= most);
    return reader->failed ? 0 : value;
}

int32_t nal_signed(NalReader *reader, int32_t least, int32_t most) {
    const int32_t code = nal_unsigned(reader, INT32_MAX - 1);
    const int32_t value = code % 2 ? (code + 1) / 2 : -code / 2;
    nal_require(reader, value >= least && value <= most);
    return reader->failed ? least : value;
}

void nal_align(NalReader *reader) {
    nal_require(reader, nal_flag(reader));
    nal_require(reader, nal_bits(reader, reader->bits_left) == 0);
}

bool nal_finish(NalReader *reader) {
    nal_align(reader);
    return !reader->failed && reader->unread.size == 0;
}
