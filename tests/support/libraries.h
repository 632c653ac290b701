/* The libraries that otherwise run only in the sandbox, for calling them directly. */
#pragma once

#include "config.h"

#include "codec/library.h"

extern const Library avif_library, heic_library, tiff_library, webp_library;
extern const Library bmp_library, ico_library;

/* FORMAT_NONE has an entry too. */
static const Library *const SANDBOXED_LIBRARIES[FORMAT_COUNT + 1] = {
#if HAVE_AVIF
    [FORMAT_AVIF] = &avif_library,
#endif
#if HAVE_BMP
    [FORMAT_BMP] = &bmp_library,   [FORMAT_ICO] = &ico_library,
#endif
#if HAVE_HEIC
    [FORMAT_HEIC] = &heic_library,
#endif
#if HAVE_TIFF
    [FORMAT_TIFF] = &tiff_library,
#endif
#if HAVE_WEBP
    [FORMAT_WEBP] = &webp_library,
#endif
};
