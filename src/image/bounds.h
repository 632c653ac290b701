#pragma once

#include "image/border.h"

typedef struct {
    int32_t unused;
} Bounds;
