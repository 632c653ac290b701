/* Runs the model of the GPU's decoder for a file, on memory of the exact sizes so that sanitizers
 * see a stray access. */
#pragma once

#include "codec/codec.h"

/* A file lowered for the device. The graph borrows its bytes. */
typedef struct {
    Graph *graph; /* NULL if the file is left to the library */
    View planes;
} DecoderLowering;

DecoderLowering decoder_lower(Encoded file, int32_t reduction);

/* `planes` has the shape of the lowering's, and memory. Returns the irregularity. */
uint32_t decoder_model_run(Encoded file, const DecoderLowering *lowering, const Image *planes);

/* Whether the library accepts the file, and decodes it to the same pixels. */
bool decoder_agrees(Encoded file, int32_t reduction, const Image *planes);

/* For a fuzzer. Aborts unless the file is handed back, or the library agrees. */
void decoder_model_check(Encoded file, int32_t reduction);
