#include "codec/bits.h"

bool image_is_bilevel(const Image *image) {
    uint8_t strays = image->channels != 1 || image->type != SAMPLE_U8;
    for (int32_t y = 0; !strays && y < image->height; y++) {
        const uint8_t *row = image_row(image, 0, y);
        for (int32_t x = 0; x < image->width; x++)
            strays |= (uint8_t)((row[x] + 1) & 0xfe);
    }
    return !strays;
}

void pack_samples(const uint8_t *samples, int32_t count, int32_t bits, uint8_t *packed) {
    const int32_t each = 8 / bits, mask = (1 << bits) - 1;
    for (int32_t first = 0; first < count; first += each) {
        int32_t byte = 0;
        for (int32_t x = first; x < first + each; x++)
            byte = byte << bits | (x < count ? samples[x] & mask : 0);
        *packed++ = (uint8_t)byte;
    }
}
