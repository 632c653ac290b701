#include "cpu/primitive.h"

const CpuPrimitive cpu_histogram = {0};
