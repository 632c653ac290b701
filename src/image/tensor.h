/* The exact arithmetic of the tensor primitive, which turns planes into a dense array. Integers are
 * stored as they are. Floats are scaled and offset in doubles, and are never clipped. */
#pragma once

#include "image/floats.h"
#include "image/map.h"

typedef struct {
    double scale[IMAGE_MAX_CHANNELS], offset[IMAGE_MAX_CHANNELS];
} Tensor;

/* Unlike other images, a tensor has no padding after its rows. */
PORTABLE Image tensor_shape(const Image *source, SampleType dtype, bool interleaved) {
    Image shape = *source;
    shape.type = dtype;
    shape.interleaved = interleaved;
    shape.row_bytes = (size_t)shape.width *
                      (size_t)(bytes_of_type(shape.type) * (interleaved ? shape.channels : 1));
    shape.plane_bytes = shape.row_bytes * (size_t)shape.height;
    return shape;
}

PORTABLE uint8_t *tensor_address(const Image *target, int32_t channel, int32_t x, int32_t y) {
    const int32_t index = target->interleaved ? x * target->channels + channel : x;
    return image_row(target, target->interleaved ? 0 : channel, y) +
           (size_t)index * (size_t)bytes_of_type(target->type);
}

PORTABLE float tensor_real(float sample, double scale, double offset) {
    return plain_nan((float)(map_product(sample, scale) + offset));
}

/* To the nearest IEEE half, to even on a tie, and to infinity past the largest. */
PORTABLE uint16_t tensor_half(float value) {
    const int32_t dropped_bits = 13, infinity = 0x7c00, exponent_shift = (127 - 15) << 23;
    const int32_t sign = map_bits(value) < 0 ? 0x8000 : 0;
    const float magnitude = fabsf(value);
    if (value != value)
        return (uint16_t)(infinity | 0x200);
    /* Floats from 0.5 to 1 are as far apart as subnormal halves, so this sum does the rounding. */
    if (magnitude < 0x1p-14f)
        return (uint16_t)(sign | (map_bits(magnitude + 0.5f) - map_bits(0.5f)));
    const int32_t bits = map_bits(magnitude) - exponent_shift;
    const int32_t nudge = (1 << (dropped_bits - 1)) - 1 + ((bits >> dropped_bits) & 1);
    const int32_t half = (bits + nudge) >> dropped_bits;
    return (uint16_t)(sign | (half < infinity ? half : infinity));
}

PORTABLE void tensor_store_real(SampleType dtype, void *address, float value) {
    if (dtype == SAMPLE_F16)
        *(uint16_t *)address = tensor_half(value);
    else
        *(float *)address = value;
}

PORTABLE void tensor_store_integer(SampleType dtype, void *address, int32_t sample) {
    if (dtype == SAMPLE_U8)
        *(uint8_t *)address = (uint8_t)sample;
    else
        *(uint16_t *)address = (uint16_t)sample;
}
