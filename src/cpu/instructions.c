#include "cpu/instructions.h"

Instructions instructions_best(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return INSTRUCTIONS_PLAIN;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? INSTRUCTIONS_AVX512 : INSTRUCTIONS_AVX2;
#else
    return INSTRUCTIONS_PLAIN;
#endif
}

const char *instructions_name(Instructions instructions) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[instructions];
}
