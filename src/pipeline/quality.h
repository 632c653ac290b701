/* Each lossy encoder has its own scale of quality. JPEG's is the one that they are compared on. */
#pragma once

#include "format/format.h"

#define DEFAULT_JPEG_QUALITY 85

/* The quality at which the format looks as good as JPEG does at `jpeg_quality`, from 1 to 100. */
int32_t quality_like_jpeg(Format format, int32_t effort, int32_t jpeg_quality);
