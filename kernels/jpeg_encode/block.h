/* Which block of a segment a thread codes. Threads take all the luma first and then the chroma, so
 * that those of a warp have much the same amount to code. */
#pragma once

#include "kernels/jpeg_encode/colour.h"

typedef struct {
    FourWords row_pairs[4];
    int32_t previous_sum; /* of the samples of the block whose DC value predicts this one's */
    uint32_t component;
    uint32_t table;     /* 0 for luma, 1 for chroma */
    uint32_t mcu, part; /* the part is which of the MCU's luma blocks it is */
    uint32_t order;     /* among the segment's blocks in the file */
    bool exists;        /* the last segment may be short */
    bool is_dummy;      /* only fills an MCU: it repeats the DC value, and has no others */
} Block;

/* A bit for each luma block of the MCU that has pixels of the image. */
PORTABLE uint32_t real_blocks(const Image *image, const JpegEncoding *encoding, EncodingMcu shape,
                              uint32_t mcu) {
    const uint32_t row = encoding_mcu_row(encoding, mcu);
    const bool has_right = (mcu - row * encoding->mcus_across) * 16 + 8 < (uint32_t)image->width;
    const bool has_bottom = row * 16 + 8 < (uint32_t)image->height;
    return (shape.across == 2 && has_right ? 3u : 1u) * (shape.down == 2 && has_bottom ? 5u : 1u);
}

PORTABLE int32_t sum_block(const Samples *samples, uint32_t block) {
    int32_t sum = 0;
    UNROLLED for (int pair = 0; pair < 4; pair++) {
        const FourWords rows = samples->row_pairs[pair][block];
        UNROLLED for (int word = 0; word < 4; word++) {
            sum = weigh_four(0x01010101, rows.words[word], sum);
        }
    }
    return sum;
}

PORTABLE Block take_block(const Samples *samples, const Image *image, const JpegEncoding *encoding,
                          EncodingMcu shape, uint32_t segment, uint32_t thread) {
    const uint32_t luma_blocks = shape.luma_blocks;
    const bool is_luma = thread < shape.segment_mcus * luma_blocks;
    const uint32_t group = small_quotient(thread, shape.segment_mcus);
    const uint32_t in_segment =
        is_luma ? thread / luma_blocks : thread - group * shape.segment_mcus;
    const uint32_t mcu = segment * shape.segment_mcus + in_segment;
    const uint32_t part = is_luma ? thread % luma_blocks : 0;
    const uint32_t own =
        is_luma ? thread + luma_blocks : chroma_block(shape, group - luma_blocks, in_segment + 1);

    Block block;
    block.component = is_luma ? 0 : group + 1 - luma_blocks;
    block.table = !is_luma;
    block.mcu = mcu;
    block.part = part;
    block.order = in_segment * shape.blocks + (is_luma ? part : group);
    block.exists = mcu < encoding->mcu_count;
    block.is_dummy = false;
    uint32_t previous = own - 1;
    if (is_luma && luma_blocks > 1) {
        const uint32_t real = real_blocks(image, encoding, shape, part > 0 ? mcu : mcu - 1);
        const uint32_t before = part > 0 ? part : luma_blocks;
        previous -= before - significant_bits((int32_t)(real & ((1u << before) - 1)));
        block.is_dummy = !(real >> part & 1);
    }
    block.previous_sum = mcu == 0 && part == 0 ? 64 * 128 : sum_block(samples, previous);
    UNROLLED for (int pair = 0; pair < 4; pair++) {
        block.row_pairs[pair] = samples->row_pairs[pair][own];
    }
    return block;
}
