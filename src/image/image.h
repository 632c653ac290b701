/* The shape of pixels in memory. An Image never owns them. */
#pragma once

#include "base/numbers.h"

/* Every row starts at a multiple of this. Primitives may read and overwrite a row's padding, but
 * no result depends on it. */
enum { IMAGE_ROW_ALIGNMENT = 128, IMAGE_MAX_SIDE = 65535, IMAGE_MAX_CHANNELS = 4 };

/* In native order. Pictures have the first two or the last; sums and tensors need the others. */
typedef enum {
    SAMPLE_U8 = 1,
    SAMPLE_U16 = 2,
    SAMPLE_U32 = 4,
    SAMPLE_FLOAT = 8, /* a flag, beside the bytes */
    SAMPLE_F16 = SAMPLE_FLOAT | 2,
    SAMPLE_F32 = SAMPLE_FLOAT | 4,
} SampleType;

PORTABLE int32_t bytes_of_type(SampleType type) {
    return (int32_t)type & (SAMPLE_FLOAT - 1);
}

PORTABLE bool type_is_float(SampleType type) {
    return type > SAMPLE_FLOAT;
}

PORTABLE int32_t type_white(SampleType type) {
    return type == SAMPLE_U8 ? 255 : type_is_float(type) ? 1 : 65535;
}

typedef struct {
    uint8_t *data;
    size_t row_bytes;
    size_t plane_bytes;
    int32_t width;
    int32_t height;
    int32_t channels; /* grey, grey and alpha, RGB, or RGB and alpha */
    SampleType type;
    bool interleaved; /* one plane of whole pixels, as CPU codecs want; filters want planes */
} Image;

PORTABLE Image image_planar(int32_t width, int32_t height, int32_t channels, SampleType type) {
    size_t row_bytes = align_up((size_t)width * (size_t)bytes_of_type(type), IMAGE_ROW_ALIGNMENT);
    Image image = {NULL, row_bytes, row_bytes * (size_t)height, width, height, channels,
                   type, false};
    return image;
}

PORTABLE Image image_interleaved(int32_t width, int32_t height, int32_t channels, SampleType type) {
    Image image = image_planar(width * channels, height, channels, type);
    image.width = width;
    image.interleaved = true;
    return image;
}

PORTABLE size_t image_bytes(const Image *image) {
    return image->plane_bytes * (size_t)(image->interleaved ? 1 : image->channels);
}

PORTABLE uint8_t *image_row(const Image *image, int32_t plane, int32_t y) {
    return image->data + (size_t)plane * image->plane_bytes + (size_t)y * image->row_bytes;
}

PORTABLE bool image_has_alpha(const Image *image) {
    return image->channels % 2 == 0;
}

PORTABLE int32_t image_max_sample(const Image *image) {
    return type_white(image->type);
}
