/* The descriptors and tables of a round, gathered so that one copy takes them to the device. */
#pragma once

#include "cuda/internal.h"

typedef struct {
    uint8_t *host; /* pinned */
    uint8_t *device;
    size_t used;
    GHashTable *positions; /* of the steps and tables that are in already, by host address */
    GArray *reports;       /* where kernels store irregularities, and where those belong */
    GArray *turns;         /* likewise, for whether serial slices are unfinished */
} Staging;

bool staging_init(Staging *staging, GError **error);
/* With `lost`, leaves CUDA's memory alone. */
void staging_clear(Staging *staging, bool lost);
void staging_reset(Staging *staging);

/* After the round, hands what kernels reported to the steps that they ran. */
void staging_collect_reports(Staging *staging);

/* Adds as many of the slices as fit, and returns them as a kernel's argument. Empty staging has
 * room for at least one. */
SliceBatch staging_add(Staging *staging, const Slice *slices, int32_t count);
