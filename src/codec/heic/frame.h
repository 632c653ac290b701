/* Has libheif decode one HEVC frame, and leave it as YCbCr. */
#pragma once

#include "codec/heic/reader.h"
#include "image/video.h"

/* On success the picture is a tile. An error's message lasts. Any thread may call this. */
struct heif_error heic_decode_frame(const Video *video, Encoded slice, HeicPicture **picture);

typedef struct {
    const uint8_t *luma, *chroma[2];
    int32_t chroma_spacing;
} HeicRow;

HeicRow heic_picture_row(const HeicPicture *picture, int32_t y);

static inline uint32_t heic_sample(const uint8_t *row, int32_t index, bool wide) {
    return wide ? ((const uint16_t *)row)[index] : row[index];
}

/* Of a pixel. `part` is 0 for Cb and 1 for Cr. */
static inline uint32_t heic_chroma(const HeicRow *row, int32_t part, int32_t x, bool wide) {
    return heic_sample(row->chroma[part], x / 2 * row->chroma_spacing, wide);
}

static inline void heic_set_sample(uint8_t *row, int32_t index, bool wide, uint32_t sample) {
    if (wide)
        ((uint16_t *)row)[index] = (uint16_t)sample;
    else
        row[index] = (uint8_t)sample;
}
