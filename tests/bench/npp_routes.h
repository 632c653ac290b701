/* NPP's ways to do each kind of filter. */
#pragma once

#include "tests/bench/kernels.h"

#include <npp.h>

enum { INTEGER_SCALE = 1 << 16 };

typedef struct {
    const Filter *filter;
    const Npp32f *weights;
    const Npp32s *integer_weights; /* over INTEGER_SCALE */
    const Npp8u *mask;
    Npp8u *source, *middle, *target;
    NppStreamContext context;
} Call;

typedef struct {
    const char *name;
    FilterKind kind;
    NppStatus (*run)(const Call *call);
    bool on_floats;
} Route;

/* Ends with a NULL name. */
extern const Route ROUTES[];
