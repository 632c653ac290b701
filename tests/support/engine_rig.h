/* An engine with a fake GPU, and requests to it. */
#pragma once

#include "engine/internal.h"
#include "engine/sample_run.h"
#include "pipeline/site.h"
#include "tests/support/fake_gpu.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MIB = 1 << 20, SMALL = 40, LARGE = 700, SUCCEEDED = -1 };

typedef struct {
    Engine *engine;
    FakeGpu *gpu;
    Site *site;
    atomic_int losses;
} Fixture;

typedef struct {
    GBytes *file;
    Job *job;
    atomic_bool done;
} Request;

#define WAIT_UNTIL(condition)                                                                      \
    for (int waited = 0; !(condition); waited++, g_usleep(500))                                    \
    assert_in_range(waited, 0, 120000)

/* Fields of `options` that are 0 get roomy values. */
void start(Fixture *fixture, size_t device_memory, EngineOptions options);
void stop(Fixture *fixture);

/* Takes the file. */
void submit_file(Fixture *fixture, Request *request, const char *query, GBytes *file);
/* These make a JPEG of that side. The first returns false if its job is refused at once. */
bool prepare(Fixture *fixture, Request *request, const char *query, int32_t side, GError **error);
void submit(Fixture *fixture, Request *request, const char *query, int32_t side);

/* These wait for the request. */
const JobOutcome *outcome_of(Request *request);
const char *filter_place(Request *request);
/* Frees the request and returns its error code, or SUCCEEDED. */
int collect(Request *request);
void assert_same_as_alone(Fixture *fixture, Request *request, const char *query, int32_t side);
/* Leaves the one quick lane stuck inside a round. */
void block_the_lane(Fixture *fixture, Request *blocker);
