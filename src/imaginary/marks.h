/* imaginary's watermark and watermarkimage, as the native text and watermark. */
#pragma once

#include "imaginary/url.h"
#include "ops/operation.h"

/* In the JSON form, for an image of this size. NULL for an action that lays no mark. */
json_t *mark_operation_new(const Action *action, Size image);
/* Makes a pipeline whose second images are those that such operations name, with their URLs. Leaves
 * it NULL if there are none. */
bool marks_list(const ImaginaryUrl *url, Pipeline **marks, GError **error);
