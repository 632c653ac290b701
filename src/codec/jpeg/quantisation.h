/* What a quality means: libjpeg's quantisation at effort 1, and prismd's own above that. */
#pragma once

#include "codec/jpeg/errors.h"
#include "codec/library.h"
#include "image/jpeg_quantising.h"

/* Sets the quantisation tables, once the components and their sampling are set. */
void jpeg_choose_quantisers(j_compress_ptr library, const EncodeOptions *options);

/* `table` is 0 for luma and 1 for chroma. */
DeadZone jpeg_dead_zone(const EncodeOptions *options, int32_t table);
