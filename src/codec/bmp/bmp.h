/* BMP and ICO, the two files that hold a Windows bitmap. */
#pragma once

#include "codec/library.h"

enum { BMP_PIXELS_OFFSET = 10, BMP_FILE_HEADER_BYTES = 14 };

extern const Library bmp_library, ico_library;
