/* Reads all of a file's frames in order, in the daemon or else from one sandboxed process. One
 * thread at a time may use a reader. */
#pragma once

#include "codec/library.h"

typedef struct FrameReader FrameReader;

/* `all` is from a probe of ALL_FRAMES. The reader borrows the file. */
FrameReader *frame_reader_new(Encoded file, const ImageHeader *all, ProbeDepth depth,
                              GError **error);
/* What that needs, at most. */
size_t frame_reader_bytes(Encoded file, const ImageHeader *all);
void frame_reader_free(FrameReader *reader);

/* These two alternate, and after a failure neither may be called. `metadata` starts zeroed, and
 * only a document's page has any. `target` is as for Library.decode. */
bool frame_reader_next(FrameReader *reader, ImageHeader *header, Metadata *metadata,
                       GError **error);
bool frame_reader_copy(FrameReader *reader, const Image *target, GError **error);
