/* Why a GPU cannot be used, and how to mend that. Needs no CUDA, so that it can be tested. */
#pragma once

#include "cuda/cuda.h"

/* Each sets `error` and returns false. */
bool diagnose_driver(CudaVersions versions, GError **error);
bool diagnose_missing_code(CudaVersions versions, const char *card, int32_t capability,
                           GError **error);
