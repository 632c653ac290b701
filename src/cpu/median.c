#include "cpu/primitive.h"

const CpuPrimitive cpu_median = {0};
