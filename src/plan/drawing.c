#include "plan/drawing.h"

#include "pipeline/parsed.h"

/* 0x0 if the pipeline does not start by scaling. */
static Size first_scaling(const Pipeline *pipeline, Size own) {
    const Call *first = &pipeline->calls[0];
    return pipeline->call_count > 0 && first->operation->scaled_source
               ? first->operation->scaled_source(first->operation, first->values, own)
               : (Size){0, 0};
}

static Size needed_size(const Pipeline *pipeline, Size own) {
    const Size scaled = first_scaling(pipeline, own);
    return scaled.width > 0 ? scaled : own;
}

Size drawing_size(const Pipeline *pipeline, const ImageHeader *header, uint64_t max_pixels) {
    const Size own = {header->width, header->height};
    const bool branches = pipeline->call_count == 0 && pipeline->renditions;
    Size size = branches ? (Size){1, 1} : needed_size(pipeline, own);
    for (guint index = 0; branches && index < pipeline->renditions->len; index++) {
        const Size needed = needed_size(pipeline_rendition(pipeline, index)->pipeline, own);
        size = (Size){MAX(size.width, needed.width), MAX(size.height, needed.height)};
    }
    return MAX(size.width, size.height) <= FORMATS[header->format].max_side &&
                   (uint64_t)(size.width * size.height) <= max_pixels
               ? size
               : own;
}

void drawing_prepare(const Pipeline *pipeline, Canvas *canvas) {
    const int32_t width = canvas->width, height = canvas->height;
    if (canvas->reduction == REDUCTION_TO_FIT &&
        first_scaling(pipeline, (Size){width, height}).width == 0)
        canvas_resample(canvas, RESAMPLE_LANCZOS3, (Scaling){width, {0, width}},
                        (Scaling){height, {0, height}});
}
