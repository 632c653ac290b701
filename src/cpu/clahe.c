#include "cpu/primitive.h"

const CpuPrimitive cpu_clahe = {0};
