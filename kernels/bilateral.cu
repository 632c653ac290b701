#include "kernels/primitives.h"

const CudaPrimitive CUDA_BILATERAL = {};
