/* One thread's use of nvJPEG, for the benchmark of its decode-only rate. */
#pragma once

#include "base/error.h"

#include <nvjpeg.h>

typedef struct {
    const char *name;
    nvjpegBackend_t backend;
    int batch;   /* images a call; 1 takes the decoupled interface, which is faster for them */
    int threads; /* 0 for one on each core */
} Route;

typedef struct {
    int count;
    const unsigned char **files; /* in pinned memory */
    size_t *sizes;
    size_t row_bytes, rows; /* of a plane that holds any of them */
} Inputs;

typedef struct Decoder Decoder;

/* Turns the status of a call to nvJPEG or CUDA, which is 0 for success, into an error. */
#define SUCCEEDS(call, error) succeeds((int)(call), #call, error)

static inline bool succeeds(int status, const char *call, GError **error) {
    return status == 0 || fail(error, ERROR_DEVICE, "%.*s returned status %d",
                               (int)strcspn(call, "("), call, status);
}

Decoder *decoder_new(nvjpegHandle_t library, const Route *route, const Inputs *inputs,
                     GError **error);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Decodes a batch of the inputs in rotation, from `first`, to RGB planes on the device; waits. */
bool decoder_run(Decoder *decoder, int first, GError **error);
