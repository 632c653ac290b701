/* The size at which a vector image is drawn. */
#pragma once

#include "codec/library.h"
#include "ops/operation.h"
#include "pipeline/pipeline.h"

/* The largest that the pipeline or one of its renditions scales it to at first, so that no pixels
 * are enlarged. Its own size if there is no such scaling, or if that would pass a limit. */
Size drawing_size(const Pipeline *pipeline, const ImageHeader *header, uint64_t max_pixels);

/* Brings a canvas that was drawn for another rendition to its own size, unless `pipeline` starts by
 * scaling it anyway. */
void drawing_prepare(const Pipeline *pipeline, Canvas *canvas);
