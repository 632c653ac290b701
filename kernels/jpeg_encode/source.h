/* How a thread block takes a segment of the source. */
#pragma once

#include "kernels/block.h"
#include "kernels/jpeg_encode/entropy.h"
#include "kernels/jpeg_encode/scratch.h"

enum { SEGMENT_THREADS = ENCODING_SEGMENT_BLOCKS, MAX_PATCHES_A_THREAD = 5 };

typedef struct {
    EncodingQuantiser quantiser;
    union {
        Samples samples;
        Columns columns;
    };
} SourceMemory;

/* One thread's share of a copy of whole vectors, from device memory that the pass does not write.
 */
SPECIALISED void load_table(void *target, const void *source, size_t bytes, uint32_t thread) {
    assume_global(source);
    UNROLLED for (uint32_t first = 0; first < bytes / sizeof(FourWords); first += SEGMENT_THREADS) {
        if (first + thread < bytes / sizeof(FourWords))
            ((FourWords *)target)[first + thread] = ((const FourWords *)source)[first + thread];
    }
}

/* Fills the quantiser, `codes` if they are wanted, and the PER_THREAD `blocks`. The samples are
 * then all in registers, so that the columns are free. */
SPECIALISED void load_blocks(const Step *step, EncodingMcu shape, uint32_t segment,
                             SourceMemory *memory, bool wants_codes, EncodingCodes *codes,
                             Block *blocks) {
    const Image image = step->source;
    const JpegEncoding encoding = step->jpeg_encoding;
    const uint32_t patch_count = segment_patches(shape);
    EACH_THREAD (thread, SEGMENT_THREADS) {
        /* Every load is under way before the first is used. */
        Patch patches[MAX_PATCHES_A_THREAD];
        UNROLLED for (uint32_t round = 0; round * SEGMENT_THREADS < patch_count; round++) {
            const uint32_t index = least(round * SEGMENT_THREADS + thread, patch_count - 1);
            patches[round] =
                load_patch(&image, &encoding, shape, segment, place_patch(shape, index));
        }
        load_table(&memory->quantiser, &tables_of(step)->quantiser, sizeof memory->quantiser,
                   thread);
        if (wants_codes)
            load_table(codes, &scan_huffman(step, 0)->codes, sizeof *codes, thread);
        UNROLLED for (uint32_t round = 0; round * SEGMENT_THREADS < patch_count; round++) {
            const uint32_t index = round * SEGMENT_THREADS + thread;
            if (index < patch_count)
                store_patch(&memory->samples, shape, place_patch(shape, index), patches[round]);
        }
    }
    EACH_THREAD (thread, SEGMENT_THREADS) {
        blocks[OWN(thread)] =
            take_block(&memory->samples, &image, &encoding, shape, segment, thread);
    }
}

typedef struct {
    SourceMemory source;
    uint32_t counts[2 * ENCODING_SYMBOLS];
} CountingMemory;

/* Counts the symbols of a baseline scan. Transforming again to code them costs less than keeping
 * the coefficients would. */
SPECIALISED void count_segment(const Step *step, EncodingMcu shape, uint32_t segment,
                               CountingMemory *memory) {
    Block blocks[PER_THREAD(SEGMENT_THREADS)];
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t index = thread; index < 2 * ENCODING_SYMBOLS; index += SEGMENT_THREADS)
            memory->counts[index] = 0;
    }
    load_blocks(step, shape, segment, &memory->source, false, NULL, blocks);
    EACH_THREAD (thread, SEGMENT_THREADS) {
        const Block *block = &blocks[OWN(thread)];
        if (block->exists)
            count_block(block, &memory->source.quantiser, &memory->source.columns, thread,
                        memory->counts + block->table * ENCODING_SYMBOLS);
    }
    Fitted *fitted = scratch_of(step).fitted;
    EACH_THREAD (thread, SEGMENT_THREADS) {
        for (uint32_t index = thread; index < 2 * ENCODING_SYMBOLS; index += SEGMENT_THREADS) {
            if (memory->counts[index] > 0)
                shared_add(&fitted->counts[index / ENCODING_SYMBOLS][index % ENCODING_SYMBOLS],
                           memory->counts[index]);
        }
    }
}
