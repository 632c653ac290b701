#include "ops/operation.h"

const Operation OPERATION_EQUALIZE = {.name = "equalize", .summary = ""};

const Operation OPERATION_AUTOCONTRAST = {.name = "autocontrast", .summary = ""};

const Operation OPERATION_CLAHE = {.name = "clahe", .summary = ""};

const Operation OPERATION_THRESHOLD = {.name = "threshold", .summary = ""};
