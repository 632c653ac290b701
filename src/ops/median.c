#include "ops/operation.h"

const Operation OPERATION_MEDIAN = {.name = "median", .summary = ""};
