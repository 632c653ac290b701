/* Runs a lossy encoder's logic on the CPU, and has a decoder check the reconstruction. With
 * TEST_BACKEND=cuda the kernels must also give those bytes, batched, whole and sliced. TEST_SEED
 * and TEST_BATCHES choose other cases, or more of them. */
#pragma once

#include "codec/codec.h"
#include "tests/support/pictures.h"
#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    int32_t quality;
    size_t capacity; /* 0 to estimate it */
    Subsampling subsampling;
    uint32_t variant; /* for `adjust` */
} Request;

typedef struct {
    Format format;
    void (*adjust)(Step *step, Request request); /* is given every step */
    size_t (*scratch_bytes)(const Step *step);
    void (*run)(const Step *step);
    void (*assert_reconstruction)(const Step *step);
} EncoderUnderTest;

int encoder_rig_run(const EncoderUnderTest *subject, const struct CMUnitTest *tests, size_t count);
#define ENCODER_RIG_RUN(subject, tests) encoder_rig_run(subject, tests, G_N_ELEMENTS(tests))

/* For the tests that it runs. */

int32_t between(int32_t low, int32_t high);
/* With every kind of picture. */
void check_shape(int32_t width, int32_t height, int32_t channels, Request request);
Step run_model(const Image *pixels, Request request);
void free_model(Step *step);
Encoded file_in(const Image *stream);
