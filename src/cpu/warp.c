#include "cpu/primitive.h"

const CpuPrimitive cpu_warp = {0};
