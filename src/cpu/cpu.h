/* The CPU back end: the fallback, and the definition of what every primitive computes. */
#pragma once

#include "image/backend.h"

/* A launch is spread over up to `threads` threads, its caller among them. */
Backend *cpu_backend_new(int32_t threads);
