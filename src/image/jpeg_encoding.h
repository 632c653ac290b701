#pragma once

#include "base/numbers.h"

typedef struct {
    int32_t unused;
} JpegEncoding;
