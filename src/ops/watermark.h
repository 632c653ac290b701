/* watermark is made at run time, since the settings name its marks. */
#pragma once

#include "ops/overlay.h"

/* Its `image` argument has as keywords the names added so far. Its own `free` releases it, and it
 * must outlive every graph that it has lowered to, since they borrow the marks' pixels. */
Operation *watermark_operation_new(void);

/* Only before the operation is in use. Copies `name`. Takes `pixels`, which have the shape that
 * image_interleaved gives and come from g_aligned_alloc, aligned to IMAGE_ROW_ALIGNMENT.
 * `orientation` is EXIF's, from 1 to 8. */
void watermark_add(Operation *operation, const char *name, Image pixels, int32_t orientation);

/* After the last mark is added. Leaves a copy of each on the back end's device, if it has one, so
 * that jobs there need not upload them. The back end must outlive the operation. */
bool watermark_keep_on_device(Operation *operation, const Backend *backend, GError **error);

/* Of the picture that a call with these values lays; empty for a second image. */
const char *watermark_digest(const Operation *operation, const Value *values);

/* Ends with NULL. */
const char *const *watermark_names(const Operation *operation);
/* The index of the mark with this name, or -1. */
int32_t watermark_find(const Operation *operation, const char *name);
/* Upright. */
Size watermark_size(const Operation *operation, int32_t index);
void watermark_lay(const Operation *operation, int32_t index, Canvas *canvas, MarkAxis across,
                   MarkAxis down, double opacity);
