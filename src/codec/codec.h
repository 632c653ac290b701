/* The image formats, behind one table. Any thread may call these. */
#pragma once

#include "base/error.h"
#include "image/graph.h"

/* Headers are read on an HTTP thread, which millions of empty chunks would hold for seconds. */
enum { CODEC_MAX_CHUNKS = 1 << 17 };

typedef enum {
    FORMAT_JPEG,
    FORMAT_PNG,
    FORMAT_WEBP,
    FORMAT_GIF,
    FORMAT_TIFF,
    FORMAT_AVIF,
    FORMAT_HEIC,
    FORMAT_NPY,
    FORMAT_COUNT,
} Format;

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
    int32_t page;         /* the frame or page that is described, from 0 */
    bool needs_page;      /* a document: no page of it stands for the whole */
} ImageHeader;

/* What a file says beside its pixels. Each part may be NULL. */
typedef struct {
    GBytes *profile; /* ICC */
    GBytes *exif;    /* from the TIFF byte order mark on, without JPEG's label */
    GBytes *xmp;
} Metadata;

void metadata_clear(Metadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Metadata, metadata_clear)

static inline int32_t header_upright_width(const ImageHeader *header) {
    return orientation_transposes(header->orientation) ? header->height : header->width;
}

static inline int32_t header_upright_height(const ImageHeader *header) {
    return orientation_transposes(header->orientation) ? header->width : header->height;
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
    int32_t quality; /* of the lossy formats: 1 to 100 */
    Subsampling subsampling;
    bool optimize;     /* JPEG: Huffman tables fitted to the image */
    bool progressive;  /* JPEG: progressive; PNG: interlaced */
    int32_t effort;    /* 1 (the fastest that is sensible) to 9; not for JPEG */
    bool lossless;     /* WebP and AVIF */
    bool floats;       /* npy: the samples are IEEE floats */
    Metadata metadata; /* borrowed, and written as it is */
} EncodeOptions;

typedef struct {
    const char *name;
    const char *media_type;
    bool holds_alpha;
    bool holds_16_bits;
    int32_t max_side;
    int32_t max_reduction; /* `decode` can divide the sides by each power of two up to this */

    /* NULL for a format that is only written, as is all that reads. */
    bool (*recognise)(Encoded input);
    bool (*read_header)(Encoded input, ImageHeader *header, GError **error);
    /* Makes `header` describe a later page, below `frames`. NULL if only the first can be read. */
    bool (*read_page)(Encoded input, int32_t page, ImageHeader *header, GError **error);
    /* `metadata` starts zeroed. Parts that are broken are left out. NULL if there never are any. */
    void (*read_metadata)(Encoded input, const ImageHeader *header, Metadata *metadata);
    /* `target` is interleaved, in the shape of header_shape, and its alpha is not premultiplied.
     * Missing picture data is an error. */
    bool (*decode)(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                   GError **error);
    /* `source` is interleaved, with 1 to 4 channels, and has no alpha or depth that the format does
     * not hold. For npy it is a tensor. NULL for a format that is only read. */
    GBytes *(*encode)(const Image *source, const EncodeOptions *options, GError **error);
    /* What `encode` allocates, its result included, at most. Ignores `shape->data`. */
    size_t (*encoder_bytes)(const Image *shape, const EncodeOptions *options);

    /* Steps that give the same pixels on the device. Each may be NULL; it returns false, having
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
    /* The stream has no metadata. This copies it into the file that `encode` would have written.
     * NULL if `lower_encode` leaves all metadata to the CPU. */
    GBytes *(*add_metadata)(Encoded stream, const Metadata *metadata);
} Codec;

/* NULL for a format whose library this build lacks. */
const Codec *codec_for(Format format);
/* For file names, without the dot. The format must be in this build. */
static inline const char *format_extension(Format format) {
    return format == FORMAT_JPEG ? "jpg" : codec_for(format)->name;
}

/* NULL if the bytes start like no format that this build reads. */
const Codec *codec_recognise(Encoded input);
/* Finds the format from the bytes. Quick, and allocates nothing by the image's size. */
bool codec_read_header(Encoded input, ImageHeader *header, GError **error);
/* For metadata_clear. It may point into `input`. */
Metadata codec_read_metadata(Encoded input, const ImageHeader *header);
/* Makes `header` describe another page of the same file. */
bool codec_turn_to_page(Encoded input, int32_t page, ImageHeader *header, GError **error);
