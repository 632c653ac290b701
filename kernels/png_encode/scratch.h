/* What the encoder's passes hand to each other. */
#pragma once

#include "image/step.h"
#include "kernels/words.h"

enum {
    CHUNK_NAME_BYTES = 4,
    /* Room for the name, the zlib header and a stored block, in whole vectors. */
    SLOT_BYTES = PNG_SEGMENT_BYTES + 16,
    OVERREAD_BYTES = 48,
};

typedef struct {
    uint32_t bytes;                  /* in the slot */
    uint32_t position;               /* of the chunk in the file */
    uint32_t byte_sum, weighted_sum; /* shares of the two halves of Adler-32 */
} SegmentRecord;

typedef struct {
    uint8_t *filtered;
    /* The best match at each position of `filtered`; a length of 0 for none. */
    uint8_t *lengths;
    uint16_t *distances;
    uint8_t *slots; /* each has a chunk's name and data */
    SegmentRecord *records;
} PngScratch;

PORTABLE size_t png_array_entries(const PngEncoding *encoding) {
    return (size_t)encoding->segment_count * PNG_SEGMENT_BYTES + OVERREAD_BYTES;
}

PORTABLE size_t png_scratch_bytes(const PngEncoding *encoding) {
    return 4 * png_array_entries(encoding) +
           encoding->segment_count * (SLOT_BYTES + sizeof(SegmentRecord));
}

PORTABLE PngScratch png_scratch(const Step *step) {
    const size_t entries = png_array_entries(&step->png_encoding);
    uint8_t *start = step->scratch, *slots = start + 4 * entries;
    assume_global(start);
    uint8_t *records = slots + (size_t)step->png_encoding.segment_count * SLOT_BYTES;
    PngScratch scratch = {start, start + entries, (uint16_t *)(start + 2 * entries), slots,
                          (SegmentRecord *)records};
    return scratch;
}

PORTABLE uint8_t *png_slot(const Step *step, uint32_t segment) {
    return png_scratch(step).slots + (size_t)segment * SLOT_BYTES;
}
