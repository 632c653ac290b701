/* What a pipeline takes from its input before any pixel is decoded. */
#pragma once

#include "codec/codec.h"
#include "codec/metadata/profile.h"
#include "pipeline/pipeline.h"

typedef struct {
    Profile *profile; /* brings the samples to sRGB; NULL to leave them */
    Metadata kept;    /* for the result */
    Metadata rights;  /* EXIF and XMP for a result that keeps no other tags */
} InputMetadata;

typedef struct {
    Encoded file;       /* may be empty, if the caller of the plan supplies the pixels */
    ImageHeader header; /* only its format, until it is probed */
    const char *name;   /* of a second image; otherwise NULL */
    InputMetadata metadata;
    bool borrows_metadata;
    Palette *palette;  /* if its indices are decoded; or NULL */
    bool is_cut_short; /* `header` counts fewer frames than the file has */
    uint8_t *pixels;   /* of a frame, if the caller has them; or NULL */

    const Video *video; /* if a video decoder is to take the file; or NULL */

    /* What earlier attempts have left. */
    bool needs_cpu_decoder;
    uint8_t *decoded; /* its pixels; or NULL */
} Input;

/* Whether a result would hold all the frames of such a file, if it had several. */
bool input_is_taken_whole(const Pipeline *pipeline, Format format);
ProbeDepth input_probe_depth(const Pipeline *pipeline);
/* Reads the page that the pipeline asks for, or all, and as much metadata as it needs. With no
 * pipeline, the first page and its profile. */
bool input_probe(Input *input, const Pipeline *pipeline, Metadata *found, GError **error);
/* Takes what it needs out of `found`. */
bool input_interpret(Input *input, const Pipeline *pipeline, Metadata *found, GError **error);
/* Both of those for a second image, of which only the pixels matter. */
bool input_probe_second(Input *input, const Pipeline *pipeline, GError **error);
/* Whether the key `channel` applies. A grey second image serves for any channel. */
bool input_shares_channel(const Input *input, const Pipeline *pipeline);
/* Its profile if no step can apply that; otherwise NULL. */
Profile *input_cpu_profile(const Input *input);
void input_clear(Input *input);
