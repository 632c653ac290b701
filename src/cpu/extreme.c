#include "cpu/primitive.h"

const CpuPrimitive cpu_extreme = {0};
