/* VP8 has no invalid tokens, so a key frame is always decoded to its end unless its data runs out.
 * NVDEC does not report that. It either stalls and leaves the rest of its last picture in place, or
 * reads on into the streams of earlier frames. */
#include "codec/video/vp8.h"

/* A counter, hashed by folding one wide product. The noise is always the same, and need not be
 * secret. */
static uint64_t noise_at(uint64_t position) {
    const uint64_t word = position * UINT64_C(0x9e3779b97f4a7c15);
    const __uint128_t product = (__uint128_t)word * (word ^ UINT64_C(0xbf58476d1ce4e5b9));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static void append_partition(GByteArray *bytes, const Vp8Partition *partition) {
    g_byte_array_append(bytes, partition->bytes.data, (guint)partition->bytes.size);
    const size_t start = bytes->len, padding = partition->padding;
    g_byte_array_set_size(bytes, (guint)(start + align_up(padding, sizeof(uint64_t))));
    uint8_t *noise = bytes->data + start;
    for (size_t offset = 0; offset < padding; offset += sizeof(uint64_t)) {
        const uint64_t word = noise_at(offset + 1);
        memcpy(noise + offset, &word, sizeof word);
    }
    g_byte_array_set_size(bytes, (guint)(start + padding));
}

static void append_size(GByteArray *bytes, size_t size) {
    const uint32_t little_endian = GUINT32_TO_LE((uint32_t)size);
    g_byte_array_append(bytes, (const uint8_t *)&little_endian, VP8_SIZE_BYTES);
}

void vp8_write_padded(const Video *video, GByteArray *bytes) {
    const Vp8Frame *frame = &video->vp8;
    const uint8_t *start = video_frame(video, 0).bytes.data;
    append_size(bytes, vp8_padded_bytes(frame->partitions) << VP8_TAG_FLAG_BITS |
                           start[0] % (1u << VP8_TAG_FLAG_BITS));
    g_byte_array_append(bytes, start + VP8_SIZE_BYTES, VP8_START_BYTES - VP8_SIZE_BYTES);
    append_partition(bytes, frame->partitions);
    for (int32_t index = 1; index < frame->partition_count - 1; index++)
        append_size(bytes, vp8_padded_bytes(&frame->partitions[index]));
    for (int32_t index = 1; index < frame->partition_count; index++)
        append_partition(bytes, &frame->partitions[index]);
}
