#include "cpu/primitive.h"

const CpuPrimitive cpu_statistics = {0};
