/* The image formats, behind one table. Any thread may call these. */
#pragma once

#include "base/error.h"
#include "image/graph.h"

typedef enum { FORMAT_JPEG, FORMAT_PNG, FORMAT_COUNT } Format;

typedef struct {
    const uint8_t *data;
    size_t size;
} Encoded;

typedef struct {
    Format format;
    int32_t width, height; /* as stored, before orientation */
    int32_t channels;      /* as decoded: palettes and colour keys are expanded */
    int32_t sample_bytes;
    int32_t orientation; /* EXIF's 1 to 8 */
    int32_t frames;
    bool has_profile;
    size_t decoder_bytes; /* what the library allocates beside the pixels, at most */
} ImageHeader;

/* Orientations from 5 up lay the image on its side. */
static inline int32_t header_upright_width(const ImageHeader *header) {
    return header->orientation >= 5 ? header->height : header->width;
}

static inline int32_t header_upright_height(const ImageHeader *header) {
    return header->orientation >= 5 ? header->width : header->height;
}

/* Of the decoded image, with its sides divided by `reduction` and rounded up. */
static inline Image header_shape(const ImageHeader *header, int32_t reduction) {
    return image_interleaved(divide_up(header->width, reduction),
                             divide_up(header->height, reduction), header->channels,
                             header->sample_bytes);
}

typedef enum { SUBSAMPLING_420, SUBSAMPLING_422, SUBSAMPLING_444 } Subsampling;

typedef struct {
    Format format;
    int32_t quality; /* JPEG: 1 to 100 */
    Subsampling subsampling;
    bool optimize;    /* JPEG: Huffman tables fitted to the image */
    bool progressive; /* JPEG: progressive; PNG: interlaced */
    int32_t effort;   /* PNG: 1 (fastest) to 9 */
} EncodeOptions;

typedef struct {
    const char *name;
    const char *media_type;
    bool holds_alpha;
    bool holds_16_bits;
    int32_t max_side;
    int32_t max_reduction; /* `decode` can divide the sides by each power of two up to this */

    bool (*recognise)(Encoded input);
    bool (*read_header)(Encoded input, ImageHeader *header, GError **error);
    /* `target` is interleaved, in the shape of header_shape. Missing picture data is an error. */
    bool (*decode)(Encoded input, int32_t reduction, const Image *target, GError **error);
    /* `source` is interleaved, and has nothing that the format does not hold. */
    GBytes *(*encode)(const Image *source, const EncodeOptions *options, GError **error);
    /* What `encode` allocates, its result included, at most. Ignores `shape->data`. */
    size_t (*encoder_bytes)(const Image *shape, const EncodeOptions *options);

    /* Steps that do the same on the device, to the bit. Each may be NULL; it returns false, having
     * added nothing, for what it leaves to the CPU. */

    /* From `input`, which the graph borrows, to planes in the workspace. */
    bool (*lower_decode)(Graph *graph, Encoded input, const ImageHeader *header, int32_t reduction,
                         View *planes);
    /* For a file that `lower_decode` leaves: from `coefficients` in host memory, which
     * `decode_entropy` fills, to planes. */
    bool (*lower_transform)(Graph *graph, Encoded input, const ImageHeader *header,
                            int32_t reduction, View *coefficients, View *planes);
    bool (*decode_entropy)(Encoded input, const Image *coefficients, GError **error);
    /* From planes to a whole file, as a stream in the workspace. A `capacity` of 0 is estimated. */
    bool (*lower_encode)(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                         View *stream);
} Codec;

const Codec *codec_for(Format format);

/* Finds the format from the bytes. Quick, and allocates nothing by the image's size. */
bool codec_read_header(Encoded input, ImageHeader *header, GError **error);
