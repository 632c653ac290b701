/* Reads and writes every format, in the daemon or else in the sandbox. Any thread may call these.
 */
#pragma once

#include "codec/muxer.h"
#include "image/graph.h"

typedef struct {
    Encoded file;
    const ImageHeader *header;
    int32_t reduction;
    bool cpu_is_idle; /* so a file that one core would finish sooner is left to it */
} DecodeRequest;

enum { CODEC_HEADROOM = 256 };

/* A format's part in the daemon. Each member may be zero. */
typedef struct {
    /* What this lacks is done by the format's program in the sandbox. */
    Library library;
    /* Whether `library.encode` would soon notice an interruption. NULL if it always does. */
    bool (*can_interrupt)(const Image *shape, const EncodeOptions *options);
    /* What encoding allocates, its result included, at most. Ignores `shape->data`. */
    size_t (*encoder_bytes)(const Image *shape, const EncodeOptions *options);
    int32_t max_reduction; /* decoding can divide the sides by each power of two up to this */

    bool holds_resolution; /* in a field of its own, and not only in EXIF */

    /* Adds to `xmp`, or makes it from, the rights, authors and captions that the file keeps
     * elsewhere. NULL if `read_metadata` does, or if the format has no other place. `is_thorough`
     * takes in what is slow to read and seldom names the rights. */
    void (*gather_xmp)(Encoded file, bool is_thorough, GBytes **xmp);

    /* The one for the whole file; false if there is none. */
    bool (*read_palette)(Encoded input, Palette *palette);
    bool decodes_indices; /* into that, on request */
    const Muxer *muxer;   /* NULL if a result holds one frame */

    /* The picture as frames for a GPU's video decoder, which borrow the file; NULL if it is left to
     * the CPU. */
    Video *(*read_video)(Encoded file, const ImageHeader *header);

    /* Steps that give the same pixels on the device. Each returns false, having added nothing, for
     * what it leaves to the CPU. */

    /* From the file, which the graph borrows, to planes in the workspace. */
    bool (*lower_decode)(Graph *graph, const DecodeRequest *request, View *planes);
    /* From planes to a whole file, as a stream in the workspace. A `capacity` of 0 is estimated. */
    bool (*lower_encode)(Graph *graph, View planes, const EncodeOptions *options, size_t capacity,
                         View *stream);
    bool stream_is_bare;  /* it is no file, though, until it has been through `complete` */
    bool has_equal_bytes; /* that file is the one which `encode` writes */
    /* Puts a known resolution into the stream without copying it, and returns the longer or equal
     * stream. It may use the CODEC_HEADROOM bytes before `stream`. */
    Encoded (*set_resolution)(uint8_t *stream, size_t size, Resolution resolution);
    /* Where the stream has no alpha, this compresses that plane on the CPU. It allocates at most
     * codec_alpha_bytes. */
    GBytes *(*encode_alpha)(const Image *alpha, GError **error);
    /* Copies the stream into a whole file, with the metadata and what `encode_alpha` gave, if
     * anything. NULL if `lower_encode` leaves all metadata to the CPU. */
    GBytes *(*complete)(Encoded stream, GBytes *alpha, const Metadata *metadata);
} Codec;

const Codec *codec_for(Format format);

bool codec_decodes_in_sandbox(Format format);
/* Starts the program of each such format, and fails if one does not run. */
bool codec_start_sandboxes(GError **error);
/* Of a format that is read. If so, reading a header may wait, and is not for an HTTP thread. */
bool codec_probes_in_sandbox(Format format);

/* As library_probe. The metadata may point into `input`. */
bool codec_probe(Format format, Encoded input, int32_t page, ProbeDepth depth, ImageHeader *header,
                 Metadata *metadata, GError **error);
/* Finds the format from the bytes, and probes the first page. */
bool codec_read_header(Encoded input, ImageHeader *header, GError **error);
/* As those of a Library. */
bool codec_decode(Encoded input, const ImageHeader *header, int32_t reduction, const Image *target,
                  GError **error);
GBytes *codec_encode(const Image *source, const EncodeOptions *options, GError **error);

/* The memory that each of those three needs, beside its arguments. */
size_t codec_probe_bytes(Format format, Encoded input);
size_t codec_decode_bytes(Encoded input, const ImageHeader *header);
size_t codec_encode_bytes(const Image *shape, const EncodeOptions *options);

static inline size_t codec_alpha_bytes(const Image *alpha) {
    return (1 << 20) + 8 * image_bytes(alpha);
}
