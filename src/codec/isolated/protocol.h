/* What the daemon and a format's program say to each other: one call, and its reply.
 *
 *   call     is followed by            its reply is followed by
 *   probe    the file                  the parts of the metadata
 *   decode   the file                  the pixels
 *   encode   the metadata, the pixels  the file
 *
 * Pixels go without the padding of their rows, which in the daemon holds bytes of earlier jobs. */
#pragma once

#include "codec/library.h"
#include "sandbox/channel.h"

/* Changes with these types, so that a program of another version refuses. */
enum { PROTOCOL_VERSION = 4 };
enum { METADATA_PARTS = 3, MESSAGE_BYTES = 512 };

typedef enum { CALL_PROBE, CALL_DECODE, CALL_ENCODE } CallKind;

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

typedef struct {
    int32_t version;
    CallKind kind;
    ProbeDepth depth;
    int32_t reduction;
    uint64_t file_bytes, part_bytes[METADATA_PARTS];
    ImageHeader header;    /* a probe's page, or the shape of what is encoded */
    EncodeOptions options; /* without the parts of its metadata */
} CodecCall;

typedef struct {
    gboolean succeeded;
    ErrorCode code;
    char message[MESSAGE_BYTES];
    uint64_t file_bytes, part_bytes[METADATA_PARTS];
    ImageHeader header;
} CodecReply;

#pragma GCC diagnostic pop

/* A part lies in the file, or is a small profile made from its code points. */
static inline size_t largest_metadata_part(size_t file_bytes) {
    return file_bytes + (64 << 10);
}

Rows rows_of_pixels(const Image *image);

void measure_metadata(const Metadata *metadata, uint64_t part_bytes[METADATA_PARTS]);
/* These fail as a channel does. */
bool send_metadata(int channel, const Metadata *metadata, GError **error);
bool receive_metadata(int channel, const uint64_t part_bytes[METADATA_PARTS], Metadata *metadata,
                      GError **error);
/* Leaves `bytes` NULL if `size` is 0. */
bool receive_bytes(int channel, size_t size, GBytes **bytes, GError **error);
