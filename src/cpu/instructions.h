/* The instruction sets for which the CPU back end has code. One is chosen at run time. */
#pragma once

#include "image/backend.h"

typedef enum {
    INSTRUCTIONS_PLAIN, /* whatever the compiler makes of C for the build's target */
#ifdef __x86_64__
    INSTRUCTIONS_AVX2,
    INSTRUCTIONS_AVX512,
#endif
    INSTRUCTIONS_COUNT,
} Instructions;

#define TARGET_AVX2 __attribute__((target("avx2,fma,bmi2")))
#define TARGET_AVX512 __attribute__((target("avx2,fma,bmi2,avx512f,avx512bw,avx512dq,avx512vl")))

/* This processor also has every set before the one returned. */
Instructions instructions_best(void);
const char *instructions_name(Instructions instructions);

/* cpu_backend_new, held to one set so that sets can be compared. */
Backend *cpu_backend_new_with(int32_t threads, Instructions instructions);
