#include "ops/operation.h"

const Operation OPERATION_TRIM = {.name = "trim", .summary = ""};
