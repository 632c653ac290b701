/* A pipeline lowered for one image and one back end, with every size known. */
#pragma once

#include "codec/codec.h"
#include "image/graph.h"
#include "pipeline/source.h"

typedef struct {
    const char *name; /* the rendition's; NULL if the pipeline has none */
    View output;      /* in host memory, kept after the last step */
    bool encoded;     /* `output` is a stream; otherwise what the CPU's encoder takes */
    int32_t width, height;
    EncodeOptions encoding;
} PlanResult;

typedef enum {
    DECODING_ON_CPU,
    DECODING_SHARED,    /* the CPU undoes the entropy coding, and steps do the rest */
    DECODING_ON_DEVICE, /* the graph starts from the file */
} Decoding;

typedef struct {
    ImageHeader header;
    Graph *graph; /* laid out, not yet bound; it may have no steps */
    int32_t reduction;
    Decoding decoding;
    View decoded;         /* in host memory: interleaved pixels, or coefficients */
    Profile *cpu_profile; /* applied to `decoded`, because no step can; or NULL */
    bool asks;            /* the one result is no picture but an answer (ops/question.h) */
    PlanResult *results;
    int32_t result_count;
} Plan;

/* What an earlier attempt has shown of one result. */
typedef struct {
    bool needs_cpu;
    size_t stream_capacity; /* 0 to estimate it */
} EncoderHint;

typedef struct {
    const Backend *backend;
    uint64_t max_pixels;
    SourceMetadata metadata; /* the plan borrows it */
    /* Codecs become steps only when asked for here, and only if they can. */
    Encoded file; /* empty to decode on the CPU; otherwise the plan borrows it */
    bool encode;
    EncoderHint hints[PIPELINE_MAX_RENDITIONS];
    const GSList *answers; /* of the earlier plans for this pipeline and image, in order */
} PlanOptions;

/* Pure. Makes every refusal that the header allows. The plan borrows from the pipeline. */
Plan *plan_new(const Pipeline *pipeline, const ImageHeader *header, const PlanOptions *options,
               GError **error);
/* Its answer is the Statistics of the upright image. */
Plan *plan_statistics(const ImageHeader *header, const PlanOptions *options, GError **error);
/* How many of the results are streams. */
int32_t plan_count_streams(const Plan *plan);
/* A copy of the result of a plan that asks, once it has run. */
GBytes *plan_answer(const Plan *plan);
/* Fills `decoded`, once the graph is bound. Not for DECODING_ON_DEVICE. */
bool plan_decode_on_cpu(const Plan *plan, Encoded input, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
