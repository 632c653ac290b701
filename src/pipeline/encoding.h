/* The choice of a result's format and of its encoder's options. Nothing in it depends on the pixels
 * or on the back end, so no result is encoded twice to compare sizes. */
#pragma once

#include "pipeline/accept.h"
#include "pipeline/output.h"

typedef struct {
    const Value *output;
    const Acceptance *acceptance;
    const ImageHeader *input;
    size_t input_bytes;   /* 0 if the input is not a file */
    const Canvas *canvas; /* as the operations leave it */
} EncodingFacts;

/* Without the metadata. */
EncodeOptions encoding_choose(const EncodingFacts *facts);
