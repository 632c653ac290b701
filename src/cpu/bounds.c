#include "cpu/primitive.h"

const CpuPrimitive cpu_bounds = {0};
