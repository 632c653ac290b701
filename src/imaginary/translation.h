/* Puts imaginary's operations as prismd's own, once the image's header is known. */
#pragma once

#include "codec/codec.h"
#include "imaginary/url.h"
#include "pipeline/pipeline.h"

Pipeline *imaginary_translate(const ImaginaryUrl *url, const ImageHeader *header, GError **error);

/* A new reference to the reply of /info. */
json_t *imaginary_describe(const ImageHeader *header);
