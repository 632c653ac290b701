/* The choice of a result's format and of its encoder's options. No result is encoded twice to
 * compare sizes. */
#pragma once

#include "pipeline/accept.h"
#include "pipeline/output.h"

typedef struct {
    const Value *output;
    const Acceptance *acceptance;
    const ImageHeader *input;
    size_t input_bytes;   /* 0 if the input is not a file */
    const Canvas *canvas; /* as the operations leave it */
    Format frames_format; /* FORMAT_NONE unless the result holds all of the input's frames */
    bool gpu_takes_avif;  /* false once it has found the result to be a graphic */
} EncodingFacts;

/* The format of a result that would hold all the frames of such an input; FORMAT_NONE if the result
 * holds only one. */
Format encoding_format_for_frames(const Value *output, const Acceptance *acceptance, Format input);
/* Whether the result should have a palette if that loses nothing, and otherwise none. */
bool encoding_may_keep_palette(const Value *output, Format format, const ImageHeader *input);

/* Without the metadata. */
EncodeOptions encoding_choose(const EncodingFacts *facts);
