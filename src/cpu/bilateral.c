#include "cpu/primitive.h"

const CpuPrimitive cpu_bilateral = {0};
