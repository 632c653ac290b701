/* A pipeline lowered for one image and one back end, with every size known. */
#pragma once

#include "codec/codec.h"
#include "image/graph.h"
#include "pipeline/pipeline.h"

typedef struct {
    View pixels; /* interleaved, in host memory, kept after the last step */
    EncodeOptions encoding;
} PlanResult;

typedef struct {
    ImageHeader header;
    Graph *graph; /* laid out, not yet bound; it may have no steps */
    View decoded; /* interleaved, in host memory: the decoder's target */
    PlanResult *results;
    int32_t result_count;
} Plan;

/* Refuses an image past `max_pixels` or IMAGE_MAX_SIDE. */
bool plan_check_size(int64_t width, int64_t height, uint64_t max_pixels, GError **error);

/* Pure. Makes every refusal that the header allows. The plan borrows nothing. */
Plan *plan_new(const Pipeline *pipeline, const ImageHeader *header, const Backend *backend,
               uint64_t max_pixels, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
