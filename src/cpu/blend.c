#include "cpu/primitive.h"

const CpuPrimitive cpu_blend = {0};
