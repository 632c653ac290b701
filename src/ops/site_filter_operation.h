/* The operation that a file in the filters folder defines. docs/site-filters.md has the format. */
#pragma once

#include "ops/operation.h"

#include <stdatomic.h>

enum { RADIUS_IS_FIXED = -1 };

/* The filter on one GPU. The last two fields are those of a SiteFilter. */
typedef struct {
    Backend *backend;
    int32_t variant;
    float worst_unit_work;
} LoadedFilter;

/* Counted by references, so that successive sites can share it. */
typedef struct SiteFilterOperation {
    Operation operation;
    GStringChunk *strings;
    const char *path;
    GBytes *file;
    const char *code; /* all that the compiler needs beside prismd's own headers */

    int32_t argument_count; /* the file's own, which `border` may follow */
    Argument arguments[SITE_FILTER_MAX_ARGUMENTS + 1];
    int32_t radius_argument; /* or RADIUS_IS_FIXED */
    SiteFilter settled;      /* the part of a step that no request changes */

    /* Set by engine_load_filter, before the operation is shared; NULL without a GPU. */
    LoadedFilter loaded[MAX_DEVICES];
    const atomic_bool *device_lost;
} SiteFilterOperation;

/* Reads the declarations, which needs no compiler. Errors start with the path and the line. */
SiteFilterOperation *site_filter_operation_new(const char *name, const char *path, GBytes *file,
                                               GError **error);
SiteFilterOperation *site_filter_operation_ref(SiteFilterOperation *operation);
/* The last reference gives the kernel back to the back end, which must outlive it. */
void site_filter_operation_unref(SiteFilterOperation *operation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteFilterOperation, site_filter_operation_unref)

/* `numbers` has SITE_FILTER_MAX_ARGUMENTS values, the file's own arguments first. */
Step site_filter_operation_step(const SiteFilterOperation *operation, int32_t device,
                                const float *numbers);
