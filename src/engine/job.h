/* The inside of a job. One thread has it at a time, and must not touch it after handing it on. */
#pragma once

#include "engine/internal.h"
#include "plan/plan.h"

typedef enum { CODEC_PROBE, CODEC_DRAW, CODEC_DECODE, CODEC_ENCODE, CODEC_FRAMES } CodecWork;

typedef struct FramePass FramePass;

struct Job {
    Task task; /* first, so that a task is its job */
    Engine *engine;
    Pipeline *pipeline; /* NULL for measures alone, or with an `encoding` */
    Measures measures;
    bool chooses_pipeline;
    PipelineChooser *choose;
    void *choice_context;
    Input inputs[PLAN_MAX_INPUTS];
    int32_t input_count;
    int64_t created, deadline;
    atomic_bool abandoned;
    void (*done)(void *context);
    void *context;
    bool is_probed, is_offered;

    /* A job of many frames has a part for each, and for each patch of an animation. */
    FramePass *pass; /* while it goes through them */
    int32_t window;  /* it reads so many at a time, or until they take `window_bytes` */
    size_t window_bytes;
    GMutex room_lock;
    size_t room, room_used;        /* a part uses room of its whole */
    Job *whole;                    /* of a part; otherwise NULL */
    const EncodeOptions *encoding; /* of a patch; otherwise NULL */

    /* What earlier attempts have shown. */
    int32_t repeats; /* but for those that answer a question */
    bool decodes_on_cpu, needs_cpu_encoders, has_fallen_back[FALLBACK_COUNT];
    int32_t quickest_pool;
    EncoderHint hints[PIPELINE_MAX_RENDITIONS];
    GSList *answers;
    TextMasks texts;
    GBytes *alphas[PIPELINE_MAX_RENDITIONS]; /* of the results whose streams lack it */
    uint8_t *kept_memory;                    /* holds the inputs' decoded pixels; or NULL */
    size_t kept_bytes;

    Video *video; /* the input as frames, once that has been asked; or NULL */

    Executor *executor;
    VideoPool *video_pool; /* NULL unless the plan starts from a video decoder */
    Plan *plan;
    Claim claim;
    Load codec_load, video_load, steps_load;
    uint8_t *host_memory;
    size_t host_bytes;
    CodecPool *codecs;
    CodecWork next_work;
    int64_t work_started;

    JobOutcome outcome;
    JobResult results[PIPELINE_MAX_RENDITIONS];
    size_t reply_bytes; /* charged to the jobs' memory until the job is freed */
};

static inline bool job_awaits_alpha(const Job *job, int32_t index) {
    return job->plan->results[index].lacks_alpha && !job->alphas[index];
}

static inline bool job_awaits_measures(const Job *job) {
    return job->plan->measuring.asked && !job->outcome.measures;
}

static inline bool job_is_whole(const Job *job) {
    return !job->whole && header_is_of_all_frames(job_header(job));
}

/* Its answer is merged with those of the other frames, and it borrows the earlier answers. */
static inline bool job_shares_answers(const Job *job) {
    return job->whole && header_frames_decide_alike(job_header(job));
}

/* Reads the header, and chooses the pipeline if that is still to do. */
bool job_probe(Job *job, GError **error);
static inline bool job_ends_with_header(const Job *job) {
    return job->is_probed && job->chooses_pipeline && !job->pipeline;
}

/* What a job claims until its header has been read in the sandbox. */
bool job_plan_probe(Job *job, Claim *claim, GError **error);
/* Plans for the least busy GPU that can take the job, and for the CPU otherwise, in place of any
 * earlier plan, and says what memory that needs. Also predicts its loads. */
bool job_plan(Job *job, Claim *claim, GError **error);

/* The decoders that should take the job's input on this executor; NULL to leave it to others. */
VideoPool *job_choose_video_pool(Job *job, const Executor *executor);
double job_predict_video_ms(const Job *job);

/* The longest that a job may have to wait for its turn and still be accepted. */
static inline double longest_wait_ms(const Engine *engine) {
    return engine->options.timeout_seconds * 1000 / 4;
}

/* Moves the job, and its load, to a slower pool of codec threads. */
void job_demote(Job *job);
void job_start_clock(Job *job);
bool job_is_overdue(const Job *job, GError **error);
bool job_bind_memory(Job *job);
void job_give_back_host_memory(Job *job);
/* Over several attempts, a stage has all their time and the hardware of the last. */
void job_record_stage(Job *job, Stage stage, double milliseconds, Hardware hardware);

/* Takes the body of a result that is to be written at another quality, and changes `result` to
 * that. */
bool job_check_size(Job *job, int32_t index, PlanResult *result);

/* In place of the claim of its plan, which is the first frame's. Sets its window and room. */
Claim job_claim_whole(Job *job, bool is_long);
/* Any thread may call these two. The first enlarges the claim if need be. */
bool job_take_room(Job *job, size_t bytes, GError **error);
void job_give_room(Job *job, size_t bytes);

/* On a codec thread, takes in what the job's parts have made, and starts the next ones. */
void job_advance_frames(Job *job);

/* Each of these hands the job on. */

/* After job_advance_frames. Returns false, and keeps the job, if that has failed and no part is
 * left. */
bool job_go_on_with_frames(Job *job);
/* For a part that is planned. It is never refused. */
void job_submit_part(Job *part, void (*done)(void *context), void *context);

/* Once the sandbox has read the header. */
void job_go_on_from_header(Job *job);
/* After the steps, and again after any encoding on the CPU, decides what the job does next.
 * `failure` is the back end's, or NULL. */
void job_review(Job *job, const GError *failure);
/* The GPU's decoder has handed the file back. */
void job_repeat_with_cpu_decoder(Job *job);
/* Plans again, with what the attempts so far have shown. */
void job_repeat(Job *job);
/* Has the GPU write again, from the pixels that it still has, the streams that have no body. */
void job_encode_again(Job *job);
void job_succeed(Job *job, size_t held_bytes);
/* With the error in its outcome. */
void job_fail(Job *job);
void job_fail_overdue(Job *job);

static inline double milliseconds_since(int64_t start) {
    return (double)(g_get_monotonic_time() - start) / 1000;
}
