#include "codec/tiff/pixels.h"

/* libtiff has put 16-bit samples in native order. Other depths are packed, high bit
 * first. */
static uint32_t sample_at(const uint8_t *row, size_t index, uint32_t bits) {
    if (bits == 8)
        return row[index];
    if (bits == 16) {
        uint16_t sample;
        memcpy(&sample, row + 2 * index, sizeof sample);
        return sample;
    }
    size_t first_bit = index * bits, last_bit = first_bit + bits - 1;
    uint32_t window = 0;
    for (size_t byte = first_bit / 8; byte <= last_bit / 8; byte++)
        window = window << 8 | row[byte];
    return window >> (7 - last_bit % 8) & ((1U << bits) - 1);
}

static void gather(const TiffPage *page, const uint8_t *row, size_t x, uint32_t *samples) {
    for (int32_t used = 0; used < tiff_page_used_samples(page); used++) {
        size_t place = (size_t)tiff_page_sample_place(page, used);
        samples[used] = page->planar
                            ? sample_at(row + (size_t)used * page->block_bytes, x, page->bits)
                            : sample_at(row, x * page->samples + place, page->bits);
    }
}

/* From a range that ends at `from` to one that ends at `to`. Nothing may pass 16 bits. */
static uint32_t rescale(uint32_t value, uint32_t from, uint32_t to) {
    return from == to ? value : (value * to + from / 2) / from;
}

static void follow_inks(Profile *profile, uint32_t white, uint32_t *values) {
    uint8_t inks[4], rgb[3];
    for (int32_t ink = 0; ink < 4; ink++)
        inks[ink] = (uint8_t)rescale(white - values[ink], white, UINT8_MAX);
    profile_convert_inks(profile, inks, rgb, 1);
    for (int32_t channel = 0; channel < 3; channel++)
        values[channel] = rescale(rgb[channel], UINT8_MAX, white);
}

/* Replaces the used samples with channels that range up to `white`. */
static void interpret(const TiffPage *page, uint32_t white, int32_t channels, uint32_t *values) {
    const uint32_t full = (1U << MIN(page->bits, 16)) - 1;
    const uint32_t alpha = page->alpha_sample ? values[page->colour_samples] : full;
    if (page->colours == TIFF_PALETTE) {
        const uint32_t index = values[0];
        for (int32_t channel = 0; channel < 3; channel++)
            values[channel] = (uint32_t)page->palette[channel][index] >> page->palette_shift;
    } else if (page->lab) {
        lab_convert(page->lab, values);
    } else {
        /* Premultiplied samples range only up to their alpha. */
        const uint32_t limit = page->premultiplied ? alpha : full;
        for (int32_t used = 0; used < page->colour_samples; used++)
            values[used] = limit ? rescale(MIN(values[used], limit), limit, white) : 0;
    }
    if (page->colours == TIFF_INVERTED_GREY)
        values[0] = white - values[0];
    if (page->inks) {
        follow_inks(page->inks, white, values);
    } else if (page->colours == TIFF_CMYK) {
        for (int32_t channel = 0; channel < 3; channel++)
            values[channel] = rescale(white - values[channel], white, white - values[3]);
    }
    if (page->alpha_sample)
        values[channels - 1] = rescale(alpha, full, white);
}

static bool is_stored_as_wanted(const TiffPage *page, const Image *target) {
    return (page->colours == TIFF_GREY || page->colours == TIFF_RGB) && !page->planar &&
           !page->premultiplied && page->samples == target->channels &&
           page->bits == 8 * bytes_of_type(target->type) &&
           (!page->has_floats || (page->number.kind == STORED_FLOAT && !page->number.is_swapped));
}

static void convert_floats(const TiffPage *page, const uint8_t *row, size_t count, float *pixels) {
    const size_t bytes = (size_t)page->number.bytes;
    const int32_t channels = tiff_page_used_samples(page);
    for (size_t x = 0; x < count; x++, pixels += channels) {
        for (int32_t used = 0; used < channels; used++) {
            const size_t place = (size_t)tiff_page_sample_place(page, used);
            pixels[used] =
                stored_float(page->planar ? row + (size_t)used * page->block_bytes + x * bytes
                                          : row + (x * page->samples + place) * bytes,
                             page->number);
        }
        for (int32_t used = 0; page->premultiplied && used < page->colour_samples; used++)
            pixels[used] = pixels[channels - 1] > 0 ? pixels[used] / pixels[channels - 1] : 0;
    }
}

void tiff_pixels_convert(const TiffPage *page, const uint8_t *row, int32_t count,
                         const Image *target, uint8_t *pixels) {
    if (is_stored_as_wanted(page, target)) {
        memcpy(pixels, row,
               (size_t)count * (size_t)(target->channels * bytes_of_type(target->type)));
        return;
    }
    if (page->has_floats) {
        convert_floats(page, row, (size_t)count, (float *)pixels);
        return;
    }
    for (size_t x = 0; x < (size_t)count; x++) {
        uint32_t values[TIFF_MAX_USED_SAMPLES] = {0};
        gather(page, row, x, values);
        interpret(page, (uint32_t)image_max_sample(target), target->channels, values);
        for (int32_t channel = 0; channel < target->channels; channel++) {
            if (target->type == SAMPLE_U8)
                *pixels = (uint8_t)values[channel];
            else
                memcpy(pixels, &(uint16_t){(uint16_t)values[channel]}, sizeof(uint16_t));
            pixels += bytes_of_type(target->type);
        }
    }
}
