/* JPEG through libjpeg-turbo: the parts of its codec. */
#pragma once

#include "codec/codec.h"

/* Rows offered to libjpeg in one call: as many as the tallest row of blocks has. */
enum { JPEG_BATCH_ROWS = 32 };

void jpeg_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
void jpeg_gather_xmp(Encoded input, bool is_thorough, GBytes **xmp);
bool jpeg_decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                 GError **error);
bool jpeg_lower_decode(Graph *graph, const DecodeRequest *request, View *planes);
GBytes *jpeg_encode(const Image *source, const EncodeOptions *options, GError **error);
size_t jpeg_encoder_bytes(const Image *shape, const EncodeOptions *options);
bool jpeg_lower_encode(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                       View *stream);
GBytes *jpeg_add_metadata(Encoded stream, const Metadata *metadata);
/* In a file that starts with JFIF's segment. */
Encoded jpeg_set_resolution(uint8_t *stream, size_t size, Resolution resolution);

/* Whether the quantisation is prismd's own, and not libjpeg's. */
static inline bool jpeg_is_adaptive(const EncodeOptions *options) {
    return options->effort > 1;
}

/* Whether the Huffman tables are made for the image. */
static inline bool jpeg_fits_codes(const EncodeOptions *options) {
    return options->optimize || options->progressive || jpeg_is_adaptive(options);
}

/* What libjpeg holds while it streams rows: its tables, and two rows of blocks a component. */
static inline size_t jpeg_streaming_bytes(int32_t width, int32_t components) {
    return 64 * 1024 + align_up((size_t)width, 64) * (size_t)components * 2 * JPEG_BATCH_ROWS;
}

/* Points `rows` at the batch that starts at row `first`, and returns its length. */
uint32_t jpeg_batch_rows(const Image *image, uint32_t first, uint8_t *rows[JPEG_BATCH_ROWS]);
