/* Seeded pipelines over awkward sizes: batched and sliced work equals the CPU's whole result.
 * TEST_SEED and TEST_BATCHES choose other cases, or more of them. */
#pragma once

#include "tests/support/rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    void (*write)(GString *query, GRand *random); /* appends to "op=" */
    bool strips;       /* the images are thin, and up to IMAGE_MAX_SIDE long */
    bool floats;       /* some of the images have floats, and all the results do */
    Measures measures; /* are compared too */
} Family;

int32_t between(GRand *random, int32_t low, int32_t high);
/* Mostly small, since those are the sizes with special paths, and sometimes up to `high`. */
double mostly_small(GRand *random, double low, double high);
int32_t awkward_side(GRand *random);
/* A strip's length: half of them the longest or a few pixels, for the most extreme ratios. */
int32_t long_side(GRand *random);
void write_border(GString *query, GRand *random);

/* A group's set-up and tear-down. */
int family_open_backends(void **state);
int family_close_backends(void **state);

void sliced_equals_whole(void **state);
void gpu_equals_cpu(void **state);

/* Two of cmocka's tests. */
#define FAMILY(name, ...)                                                                          \
    {name ": sliced equals whole", sliced_equals_whole, NULL, NULL,                                \
     &(Family){.write = __VA_ARGS__}},                                                             \
    {                                                                                              \
        name ": GPU equals CPU", gpu_equals_cpu, NULL, NULL, &(Family) {                           \
            .write = __VA_ARGS__                                                                   \
        }                                                                                          \
    }
