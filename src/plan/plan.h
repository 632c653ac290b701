/* A pipeline lowered for one image and one back end, with every size known. */
#pragma once

#include "codec/codec.h"
#include "format/dropped.h"
#include "measure/measure.h"
#include "ops/palette.h"
#include "pipeline/size_limit.h"
#include "plan/input.h"

/* The image, its second images, and the image again in colour if the first has only indices. */
enum { PLAN_MAX_INPUTS = PIPELINE_MAX_SECONDS + 2 };

/* What becomes of a result in the plan for one of many frames. */
typedef enum {
    JOINING_NONE,   /* it is a whole file */
    JOINING_PAGE,   /* it is a file, which joins those of the other frames */
    JOINING_PIXELS, /* it is not encoded, since an animation stores only what changes */
    JOINING_UNUSED, /* the result holds only the first frame, and this is another */
} Joining;

typedef struct {
    const char *name; /* the rendition's; NULL if the pipeline has none */
    View output;      /* in host memory, kept after the last step */
    bool encoded;     /* `output` is a stream; otherwise what the CPU's encoder takes */
    View planes;      /* what the stream is made from; kept if there is a limit */
    bool lacks_alpha; /* the stream does, so `alpha` is kept in host memory for the CPU */
    View alpha;
    /* With `encoding.has_palette`, what the CPU's encoder takes; `output` is then the indices.
     * With `tries_palette`, what it takes if the palette is exact. A stream then has no indices,
     * and the frame of an animation has neither: its track tries the input's palette. */
    IndexedViews indexed;
    bool tries_palette;
    bool has_new_shades;
    Joining joining;
    Dropped dropped;
    int32_t width, height;
    EncodeOptions encoding;
    GBytes *exif; /* which `encoding` borrows, if the result has its own */
    SizeLimit limit;
} PlanResult;

typedef enum {
    DECODING_ON_CPU,
    DECODING_ON_DEVICE, /* the graph starts from the file */
    DECODING_AS_VIDEO,  /* it starts from what a video decoder has written */
    DECODING_DONE,      /* by an earlier attempt, or by the caller */
} Decoding;

typedef struct {
    Encoded file;
    ImageHeader header; /* a drawing's has the size at which it is drawn */
    int32_t reduction;
    Decoding decoding;
    View decoded;         /* in host memory: interleaved pixels */
    Profile *cpu_profile; /* applied to `decoded`, because no step can; or NULL */
    View luma, chroma;    /* for a video decoder, in the workspace */
} PlanInput;

typedef struct {
    Graph *graph;                      /* laid out, not yet bound; it may have no steps */
    PlanInput inputs[PLAN_MAX_INPUTS]; /* operations start from the first */
    int32_t input_count;
    bool asks; /* the one result is no picture but an answer (ops/question.h) */
    AnswerMerger *merge;
    PlanResult *results;
    int32_t result_count;
    Measuring measuring; /* asks for nothing in a plan that asks a question */
} Plan;

/* What earlier attempts have shown of one result. */
typedef struct {
    bool needs_cpu;
    bool is_declined[FORMAT_COUNT]; /* by the GPU's encoder of each format */
    bool outgrows_palette;          /* an animation has colours that its input's palette lacks */
    size_t stream_capacity;         /* 0 to estimate it */
    QualitySearch search;
} EncoderHint;

typedef struct {
    const Backend *backend;
    uint64_t max_pixels;
    uint64_t max_frames, max_total_pixels; /* of an input that is taken whole */
    Measures measures;                     /* of the input */
    bool encode;                           /* encoders become steps, if they can */
    bool decodes_on_cpu;                   /* whatever the back end can do */
    bool cpu_is_idle;                      /* and takes the files that it would finish sooner */
    EncoderHint hints[PIPELINE_MAX_RENDITIONS];
    const GSList *answers; /* of the earlier plans for this pipeline and image, in order */
    TextMasks *texts;      /* the plan is fit to run only if these are all drawn afterwards */
    const EncodeOptions *encoding; /* in place of a pipeline, to write the input as it is */
} PlanOptions;

/* Pure, but for the texts that it asks for. Makes every refusal that the headers allow. The plan
 * borrows from the pipeline and the inputs. With no pipeline or encoding, it has no results, and
 * only measures. */
Plan *plan_new(const Pipeline *pipeline, const Input *inputs, int32_t input_count,
               const PlanOptions *options, GError **error);
/* After a run, replaces the steps with those that write the chosen results again, each by its
 * `encoding`. The graph must then be bound again. Returns false, and leaves the plan of no further
 * use, if an encoder declines or they would need more memory. */
bool plan_encode_again(Plan *plan, const bool *is_chosen, const Backend *backend);
/* How many of the results are streams. */
int32_t plan_count_streams(const Plan *plan);
/* Whether another attempt may follow, in which case the steps leave decoded pixels intact. */
bool plan_may_repeat(const Plan *plan);
/* A copy of the result of a plan that asks, once it has run. */
GBytes *plan_answer(const Plan *plan);

static inline bool plan_input_needs_cpu(const PlanInput *input) {
    return input->decoding == DECODING_ON_CPU;
}

static inline bool plan_input_has_steps(const PlanInput *input) {
    return input->decoding == DECODING_ON_DEVICE || input->decoding == DECODING_AS_VIDEO;
}

/* Fills `decoded` of an input that needs the CPU, once the graph is bound. `helper_threads` is at
 * most what its header allows. */
bool plan_decode_on_cpu(const Plan *plan, const PlanInput *input, size_t helper_threads,
                        GError **error);
/* After the steps, writes a result that is no stream. */
GBytes *plan_encode_on_cpu(const Plan *plan, const PlanResult *result, GError **error);
/* After the steps, of a result that has or tries one. */
const Palette *plan_palette(const Plan *plan, const PlanResult *result);
/* After the steps, whether a result that tries a palette has found one. */
bool plan_found_palette(const Plan *plan, const PlanResult *result);

static inline bool plan_result_is_file(const PlanResult *result) {
    return result->joining == JOINING_NONE || result->joining == JOINING_PAGE;
}

static inline bool plan_result_needs_cpu(const PlanResult *result) {
    return plan_result_is_file(result) && !result->encoded;
}

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
