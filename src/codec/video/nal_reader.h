/* Reads the syntax elements of an HEVC NAL unit (ITU-T H.265, 7.2 and 9.2). After the first value
 * that is missing or out of range the reader has failed, and each value is the least allowed. */
#pragma once

#include "format/encoded.h"

typedef struct {
    Encoded unread;
    uint8_t byte;
    int32_t bits_left; /* in `byte` */
    int32_t zeros;     /* bytes in a row that were 0 */
    bool failed;
} NalReader;

enum { NAL_HEADER_BYTES = 2 };

static inline int32_t nal_type(Encoded unit) {
    return unit.size >= NAL_HEADER_BYTES ? unit.data[0] >> 1 : -1;
}

/* After the header, which must be of the base layer. A unit that holds a start code fails, since a
 * decoder would find another unit there. */
NalReader nal_open(Encoded unit);

/* Returns `condition`. */
bool nal_require(NalReader *reader, bool condition);
/* Up to 31. */
int32_t nal_bits(NalReader *reader, int32_t count);
bool nal_flag(NalReader *reader);
void nal_skip(NalReader *reader, int32_t count);
/* ue(v) and se(v). */
int32_t nal_unsigned(NalReader *reader, int32_t most);
int32_t nal_signed(NalReader *reader, int32_t least, int32_t most);
/* A one, and zeros up to the next byte. */
void nal_align(NalReader *reader);
/* Whether the unit was sound, and ends here. */
bool nal_finish(NalReader *reader);
