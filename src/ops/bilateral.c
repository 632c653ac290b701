#include "ops/operation.h"

const Operation OPERATION_BILATERAL = {.name = "bilateral", .summary = ""};
