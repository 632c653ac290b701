/* What a format's library does on the CPU: the same in the daemon and in the sandbox. */
#pragma once

#include "codec/metadata/resolution.h"
#include "format/format.h"
#include "image/image.h"
#include "image/palette.h"
#include "image/place.h"

/* PNG's and WebP's headers are read on an HTTP thread, which millions of empty chunks would hold
 * for seconds. */
enum { CODEC_MAX_CHUNKS = 1 << 17 };

/* What a file says beside its pixels. Each part may be NULL. */
typedef struct {
    GBytes *profile; /* ICC */
    GBytes *exif;    /* from the TIFF byte order mark on, without JPEG's label */
    GBytes *xmp;
    Resolution resolution; /* of a file that is written; one that is read has it in its header */
} Metadata;

void metadata_clear(Metadata *metadata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Metadata, metadata_clear)

typedef enum { SUBSAMPLING_420, SUBSAMPLING_422, SUBSAMPLING_444 } Subsampling;

/* What the frames of a file with several are to each other. */
typedef enum {
    SEQUENCE_ANIMATION,
    SEQUENCE_STACK,        /* slices of one shape, none of which stands for the whole */
    SEQUENCE_PACKED_STACK, /* a stack whose slices lie behind one directory of a TIFF */
    SEQUENCE_DOCUMENT,     /* like a stack, but pages of any shapes */
} Sequence;

/* In place of a page's number. */
enum { ALL_FRAMES = -1 };

/* For how long a frame is shown. Zeroed, it is not stated. */
typedef struct {
    uint32_t ticks, ticks_per_second;
} Delay;

/* The next two go to the sandbox and back as they are. Padding would carry stray bytes there, and a
 * bool could come back as neither true nor false. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

typedef struct {
    Format format;
    int32_t width, height; /* as stored, before orientation */
    int32_t channels;      /* as decoded: palettes and colour keys are expanded */
    SampleType type;
    int32_t orientation; /* EXIF's 1 to 8 */
    int32_t
        bits; /* of a stored index, or a stored sample's precision; may be 0 if `type` says it */
    gboolean has_palette;
    gboolean has_profile;
    gboolean is_lossless;  /* of a format that may be either */
    gboolean is_converted; /* to sRGB by its decoder, as CMYK is, so that no profile applies */
    gboolean is_hdr;       /* in PQ or HLG, or with a gain map */
    int32_t bands;         /* all the stored channels, if some are neither colour nor alpha */
    int32_t cut_frames;    /* how many of the last `frames` the file is known to lack */
    size_t decoder_bytes;  /* what the library allocates beside the pixels, at most */
    size_t helper_threads; /* how many more threads than one the library may use */
    Resolution resolution; /* as stored, before orientation */

    int32_t frames;
    int32_t page; /* the frame or page that is described, from 0 */
    Sequence sequence;
    int32_t plays;  /* of an animation; 0 is for ever */
    Delay delay;    /* once the frame has been played */
    uint64_t place; /* where the library finds the page again */
    /* Only after a probe of ALL_FRAMES that found several. */
    uint64_t total_pixels, largest_frame_bytes;
    uint32_t largest_frame_pixels;

    /* What the decoder is asked for. With either of the first two, `channels` is 1. */
    int32_t picked_band; /* from 1; 0 for the colour and alpha */
    gboolean as_indices;
    gboolean allows_partial;
} ImageHeader;

typedef struct {
    Format format;
    int32_t quality; /* of the lossy formats, 1 to 100; or the most colours of a palette */
    Subsampling subsampling;
    gboolean optimize;    /* JPEG: Huffman tables fitted to the image */
    gboolean progressive; /* JPEG: progressive; PNG: interlaced */
    int32_t effort;       /* 1 (the fastest that is sensible) to CODEC_MAX_EFFORT */
    gboolean lossless;    /* WebP, AVIF and JPEG XL */
    gboolean packs_bits;  /* PNG and TIFF: one bit a pixel, if all are black or white */
    gboolean has_palette; /* PNG and GIF */
    /* GIF: even if no pixel is. Some readers clear a frame without one to an opaque colour. */
    gboolean names_transparent;
    /* Of an image of indices. Only for formats that are written in the daemon. */
    const Palette *palette;
    /* Takes the place of an exact `palette` whose colours it has. Frames can then share it. */
    const Palette *shared_palette;
    Metadata metadata; /* borrowed, and written as it is */
} EncodeOptions;

#pragma GCC diagnostic pop

enum { CODEC_MAX_EFFORT = 9 };

static inline int32_t header_upright_width(const ImageHeader *header) {
    return orientation_transposes(header->orientation) ? header->height : header->width;
}

static inline int32_t header_upright_height(const ImageHeader *header) {
    return orientation_transposes(header->orientation) ? header->width : header->height;
}

/* Of the decoded image, with its sides divided by `reduction` and rounded up. */
static inline Image header_shape(const ImageHeader *header, int32_t reduction) {
    return image_interleaved(divide_up(header->width, reduction),
                             divide_up(header->height, reduction), header->channels, header->type);
}

/* In the file's own levels, where it has 9 to 15 bits that are decoded as 16. */
static inline int32_t header_white(const ImageHeader *header) {
    const bool is_widened = header->type == SAMPLE_U16 && header->bits > 8 && header->bits < 16;
    return is_widened ? (1 << header->bits) - 1 : type_white(header->type);
}

static inline bool headers_have_one_shape(const ImageHeader *one, const ImageHeader *other) {
    return one->width == other->width && one->height == other->height &&
           one->channels == other->channels && one->type == other->type &&
           one->orientation == other->orientation;
}

static inline bool header_is_of_all_frames(const ImageHeader *header) {
    return header->total_pixels > 0;
}

/* As opposed to a document's pages, which each have their own trim, crop and tones. */
static inline bool header_frames_decide_alike(const ImageHeader *header) {
    return header_is_of_all_frames(header) && header->sequence != SEQUENCE_DOCUMENT;
}

/* `band` counts from 1, and 0 changes nothing. */
static inline void header_pick_band(ImageHeader *header, int32_t band) {
    if (band == 0 || header->bands == 0)
        return;
    header->picked_band = MIN(band, header->bands);
    header->channels = 1;
}

typedef struct Playback Playback;
/* Draws the next frame of an animation (codec/playback.h). */
typedef bool FramePlayer(Playback *playback, GError **error);

/* Each function may be NULL. */
typedef struct {
    /* Quick, and allocates nothing by the image's size. */
    bool (*read_header)(Encoded input, ImageHeader *header, GError **error);
    /* Makes `header` describe a later page, below `frames`. With ALL_FRAMES it still describes the
     * first, but with the channels and the memory that all of them need. */
    bool (*read_page)(Encoded input, int32_t page, ImageHeader *header, GError **error);
    /* `metadata` starts zeroed. Parts that are broken are left out. */
    void (*read_metadata)(Encoded input, const ImageHeader *header, Metadata *metadata);
    /* `target` is interleaved, in the shape of header_shape, and its alpha is not premultiplied.
     * Missing picture data is an error, unless `allows_partial` excuses it. */
    bool (*decode)(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                   GError **error);
    /* `source` is interleaved, with 1 to 4 channels, and has no alpha or depth that the format does
     * not hold. For npy it is a tensor. */
    GBytes *(*encode)(const Image *source, const EncodeOptions *options, GError **error);
    FramePlayer *play;
} Library;

typedef enum {
    READ_HEADER_ALONE,
    READ_PROFILE, /* the metadata, but only of a file that has a profile */
    READ_METADATA,
} ProbeDepth;

/* All that is read before any pixel. `metadata` starts zeroed, and may be NULL if it is not read.
 */
bool library_probe(const Library *library, Encoded input, int32_t page, ProbeDepth depth,
                   ImageHeader *header, Metadata *metadata, GError **error);
void library_read_metadata(const Library *library, Encoded input, const ImageHeader *header,
                           ProbeDepth depth, Metadata *metadata);

/* Library.read_page for animations whose frames share one header. */
bool read_page_like_the_first(Encoded input, int32_t page, ImageHeader *header, GError **error);

/* These set the error, and return false. */
bool refuse_damaged(Format format, const char *cause, GError **error);
bool refuse_for_memory(Format format, GError **error);
