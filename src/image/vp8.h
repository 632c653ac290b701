/* What a video decoder's driver needs to know of a VP8 key frame (RFC 6386, section 9). */
#pragma once

#include "format/encoded.h"
#include "image/vp8_syntax.h"

typedef struct {
    Encoded bytes;
    size_t padding; /* more than a decoder can read past its end */
} Vp8Partition;

typedef struct {
    uint8_t version;
    bool has_segments;
    int32_t partition_count;
    Vp8Partition partitions[VP8_MAX_PARTITIONS]; /* the modes, and then the tokens */

    /* A bit for each value of the header that lasts from frame to frame. A key frame should set
     * back those that it does not give, but NVDEC keeps them, and uses them even when they are
     * switched off. */
    uint32_t state_given;
    uint32_t state_left; /* at another value than its default */
} Vp8Frame;

static inline size_t vp8_padded_bytes(const Vp8Partition *partition) {
    return partition->bytes.size + partition->padding;
}
