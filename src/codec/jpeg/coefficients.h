/* Takes pixels to quantised coefficients in libjpeg's place, since it has no dead zone. libjpeg
 * then codes them. Both functions report errors as it does. */
#pragma once

#include "codec/jpeg/errors.h"
#include "codec/library.h"

/* In place of jpeg_start_compress. Returns an array for each component, which libjpeg owns. */
jvirt_barray_ptr *jpeg_start_coefficients(j_compress_ptr library);

/* In place of jpeg_write_scanlines. */
void jpeg_fill_coefficients(j_compress_ptr library, const Image *source,
                            const EncodeOptions *options, const jvirt_barray_ptr *arrays);
