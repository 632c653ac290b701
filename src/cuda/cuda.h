/* The CUDA back end. A build without CUDA has these functions too, and they say so. */
#pragma once

#include "image/backend.h"

typedef struct {
    const char *architectures; /* compiled in, such as "sm_75 sm_90 compute_90"; NULL if none */
    int32_t runtime_version;   /* 1000 * major + 10 * minor; 0 without CUDA */
    int32_t driver_version;    /* the newest CUDA that the driver runs; 0 without a driver */
} CudaVersions;

CudaVersions cuda_versions(void);

/* The errors of the next two say why a GPU is not usable and how to mend that. Call them before any
 * thread starts. */

/* At least one. They are numbered from 0, as nvidia-smi does. */
bool cuda_count_devices(int32_t *count, GError **error);
/* Takes `memory_bytes` of the GPU, or a default share if that is 0. */
Backend *cuda_backend_new(int32_t number, size_t memory_bytes, GError **error);

/* Loads NVRTC, which only site filters need. The error says how to get it. One thread at a time may
 * call this and the next. */
bool cuda_find_compiler(GError **error);
/* A module for Backend.load_filter. With a NULL `device`, it is good only for having compiled. An
 * error starts with `path`, and the line of SITE_FILE_NAME where the compiler gives one. */
GBytes *cuda_compile_filter(const char *path, const char *code, const DeviceInfo *device,
                            GError **error);
