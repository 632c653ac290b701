#include "codec/jpeg/segments.h"

enum {
    MARKER_TEM = 0x01,
    MARKER_RST0 = 0xd0,
    MARKER_SOI = 0xd8,
    MARKER_EOI = 0xd9,
    MARKER_SOS = 0xda,
    MARKER_PREFIX = 0xff,
};
enum { MARKER_BYTES = 2, LENGTH_BYTES = 2 };

static bool starts_segment(const uint8_t *bytes) {
    uint8_t marker = bytes[1];
    return bytes[0] == MARKER_PREFIX && marker != MARKER_PREFIX && marker > MARKER_TEM &&
           (marker < MARKER_RST0 || marker > MARKER_SOI);
}

/* Returns its marker, or 0. Passes over stray bytes, as libjpeg does. */
static uint8_t next_of_any_kind(Encoded *unread, Encoded *body) {
    while (unread->size >= MARKER_BYTES + LENGTH_BYTES && !starts_segment(unread->data))
        *unread = encoded_after(*unread, 1);
    if (unread->size < MARKER_BYTES + LENGTH_BYTES)
        return 0;
    const uint8_t *start = unread->data;
    const size_t size = MARKER_BYTES + (size_t)MAX(start[2] << 8 | start[3], LENGTH_BYTES);
    if (start[1] == MARKER_SOS || start[1] == MARKER_EOI || size > unread->size)
        return 0;
    *unread = encoded_after(*unread, size);
    *body = encoded_after((Encoded){start, size}, MARKER_BYTES + LENGTH_BYTES);
    return start[1];
}

bool jpeg_next_segment(Encoded *unread, uint8_t wanted, Encoded *body) {
    uint8_t marker;
    do
        marker = next_of_any_kind(unread, body);
    while (marker && marker != wanted);
    return marker != 0;
}

/* T.81, table B.1: every fourth kind of frame is lossless. */
bool jpeg_is_lossless(Encoded file) {
    enum { LOSSLESS_FRAME = 0xc3, VARIANT_BITS = 0x0c };
    Encoded body;
    for (uint8_t marker; (marker = next_of_any_kind(&file, &body));) {
        if ((marker & ~VARIANT_BITS) == LOSSLESS_FRAME)
            return true;
    }
    return false;
}
