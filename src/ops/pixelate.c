#include "ops/operation.h"

const Operation OPERATION_PIXELATE = {.name = "pixelate", .summary = ""};
