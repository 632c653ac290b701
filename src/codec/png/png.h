/* The parts of PNG's codec. libpng has the container and the unusual
 * pictures; png_inflate.h and png_deflate.h have the usual ones. */
#pragma once

#include "codec/codec.h"
#include "codec/file_buffer.h"

#include <png.h>

bool png_format_read_header(Encoded input, ImageHeader *header, GError **error);
void png_format_read_metadata(Encoded input, const ImageHeader *header, Metadata *metadata);
void png_format_gather_xmp(Encoded input, bool is_thorough, GBytes **xmp);
bool png_format_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                       const Image *target, GError **error);
bool png_format_read_palette(Encoded input, Palette *palette);
bool png_format_lower_decode(Graph *graph, const DecodeRequest *request, View *planes);
GBytes *png_format_encode(const Image *source, const EncodeOptions *options, GError **error);
size_t png_format_encoder_bytes(const Image *shape, const EncodeOptions *options);

/* How a file stores its pixels, as libpng understands it. */
typedef struct {
    int32_t depth, channels;
    bool is_interlaced;
    uint16_t key[3];         /* the transparent colour, if there is one */
    int32_t palette_entries; /* 0 unless the samples are indices */
    uint8_t palette[PNG_MAX_PALETTE_LENGTH][4];
} PngSamples;

bool png_format_read_samples(Encoded input, PngSamples *samples);

/* With libpng alone. */
bool png_format_decode_by_rows(Encoded input, const Image *target, GError **error);

/* Apart from the writing, whose jump would leak it. `deflated` starts zeroed, and stays so if there
 * is no profile. */
bool png_format_deflate_profile(const Metadata *metadata, FileBuffer *deflated, GError **error);
/* Comes before any palette, and may leave by libpng's jump. */
void png_format_write_metadata(png_structp library, const Metadata *metadata,
                               const FileBuffer *deflated_profile);
/* What those two allocate, at most. */
size_t png_format_metadata_bytes(const Metadata *metadata);
Encoded png_format_set_resolution(uint8_t *stream, size_t size, Resolution resolution);

/* libpng warns only of flaws that lose no picture data. */
void png_format_ignore_warning(png_structp library, png_const_charp message);
/* Leaves by libpng's jump, with the error set, once the work is interrupted. */
void png_format_escape_if_interrupted(png_structp library);
/* What libpng and zlib hold while they stream rows, in either direction. */
size_t png_format_streaming_bytes(int32_t width);
