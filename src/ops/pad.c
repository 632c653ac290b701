#include "ops/operation.h"

const Operation OPERATION_PAD = {.name = "pad", .summary = ""};
