#include "ops/operation.h"

const Operation OPERATION_ERODE = {.name = "erode", .summary = ""};

const Operation OPERATION_DILATE = {.name = "dilate", .summary = ""};

const Operation OPERATION_OPEN = {.name = "open", .summary = ""};

const Operation OPERATION_CLOSE = {.name = "close", .summary = ""};
