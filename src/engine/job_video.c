/* The part of a job that a video decoder does, and whether one should. */
#include "engine/job.h"

#include "base/log.h"
#include "base/progress.h"

/* A new decoder takes 40 to 70 ms. */
static const double OPENING_MS = 100;
static const int64_t LONGEST_OVERRUN = G_TIME_SPAN_MINUTE;

static double pixels_of(const Video *video) {
    return (double)video->format.width * video->format.height * video->frames->len;
}

double job_predict_video_ms(const Job *job) {
    return codec_pace_predict_ms(&job->video_pool->pace, pixels_of(job->video));
}

/* Half of the processors stay free for HTTP, and for what only they can decode. */
static bool cpu_is_sooner(const Job *job, const VideoPool *pool, bool is_warm) {
    Engine *engine = job->engine;
    const ImageHeader *header = job_header(job);
    const double cpu_ms = codec_pace_predict_ms(&engine->decoding_paces[header->format],
                                                (double)header->width * header->height);
    double ahead_ms = 0;
    for (int32_t index = 0; index < CODEC_POOL_COUNT; index++)
        ahead_ms += backlog_ms(&engine->codec_pools[index].backlog);
    if (!is_warm)
        return ahead_ms + cpu_ms < OPENING_MS;
    return ahead_ms < cpu_ms / 2 && backlog_ms(&pool->backlog) > cpu_ms;
}

VideoPool *job_choose_video_pool(Job *job, const Executor *executor) {
    Engine *engine = job->engine;
    const Input *input = job->inputs;
    const Codec *codec = codec_for(input->header.format);
    const GpuDecoding wanted = engine->options.gpu_decoding;
    if (!executor->backend->video || !codec->read_video || job->input_count > 1 ||
        input->needs_cpu_decoder || input->decoded)
        return NULL;
    if (!job->video && !(job->video = codec->read_video(input->file, &input->header)))
        return NULL;
    VideoPool *pool =
        video_pools_find(engine->video_pools[executor->backend->index], job->video->format);
    if (!pool)
        return NULL;
    const bool is_warm = video_pool_warm(pool);
    return video_pool_has_failed(pool) ||
                   (wanted == GPU_DECODING_AUTO && cpu_is_sooner(job, pool, is_warm))
               ? NULL
               : pool;
}

static bool decode(Job *job, VideoDecoder *decoder, GError **error) {
    const Plan *plan = job->plan;
    const VideoPlanes planes = {graph_image(plan->graph, plan->inputs->luma),
                                graph_image(plan->graph, plan->inputs->chroma)};
    const int64_t started = g_get_monotonic_time();
    progress_promise("a video decoder", job->deadline + LONGEST_OVERRUN);
    const bool decoded = job->executor->backend->video->decode(decoder, job->video, planes, error);
    progress_rest();
    const double milliseconds = milliseconds_since(started);
    job_record_stage(job, STAGE_DECODE, milliseconds, HARDWARE_GPU);
    codec_pace_observe(&job->video_pool->pace, pixels_of(job->video), milliseconds);
    return decoded;
}

bool job_run_video(Task *task, VideoDecoder *decoder) {
    Job *job = (Job *)task;
    g_autoptr(GError) cause = NULL;
    if (job_is_overdue(job, &job->outcome.error) || !job_bind_memory(job)) {
        job_fail(job);
        return true;
    }
    if (decoder && decode(job, decoder, &cause)) {
        load_remove(job->video_load);
        job->video_load = (Load){0};
        executor_submit(job->executor, task, job->plan->graph);
        return true;
    }
    const bool is_decoder_sound = cause && cause->code == ERROR_DAMAGED_IMAGE;
    if (cause)
        log_line(is_decoder_sound ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING,
                 "the GPU's video decoder hands a file to the CPU: %s", cause->message);
    job_repeat_with_cpu_decoder(job);
    return is_decoder_sound;
}
