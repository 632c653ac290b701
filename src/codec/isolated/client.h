/* Has a format's program do the work of its library, each call in a sandboxed process of its own.
 * Nothing that comes back is trusted. Any thread may call these; they wait until the program is
 * done or the thread is interrupted. */
#pragma once

#include "codec/library.h"

/* The first call would do it too. The program then stays for the life of the daemon. */
bool isolated_start(Format format, GError **error);

bool isolated_probe(Format format, Encoded input, int32_t page, ProbeDepth depth,
                    ImageHeader *header, Metadata *metadata, GError **error);
bool isolated_decode(Encoded input, const ImageHeader *header, int32_t reduction,
                     const Image *target, GError **error);
/* `encoder_bytes` is what the library allocates. */
GBytes *isolated_encode(const Image *source, const EncodeOptions *options, size_t encoder_bytes,
                        GError **error);

/* One process for all the frames of a file, as in codec/frames.h. */
typedef struct IsolatedPlayback IsolatedPlayback;

IsolatedPlayback *isolated_play(Encoded input, const ImageHeader *all, ProbeDepth depth,
                                GError **error);
bool isolated_next_frame(IsolatedPlayback *playback, ImageHeader *header, Metadata *metadata,
                         GError **error);
bool isolated_copy_frame(IsolatedPlayback *playback, const Image *target, GError **error);
void isolated_playback_free(IsolatedPlayback *playback);

/* The limit on the memory of each call's process. */
size_t isolated_probe_bytes(Encoded input);
size_t isolated_decode_bytes(Encoded input, const ImageHeader *header);
size_t isolated_encode_bytes(const Image *shape, const EncodeOptions *options,
                             size_t encoder_bytes);

/* How a process ended. */
typedef enum {
    EXIT_ANSWERED, /* with a result or a refusal */
    EXIT_CRASHED,  /* or its answer was impossible */
    EXIT_OVER_LIMIT,
    EXIT_INTERRUPTED,
    EXIT_COUNT,
} ProcessExit;

extern const char *const PROCESS_EXIT_NAMES[EXIT_COUNT];

uint64_t isolated_count(Format format, ProcessExit how);
/* The names of those that are in force, ending with NULL. Empty if no program has been started. */
const char *const *isolated_restrictions(void);
