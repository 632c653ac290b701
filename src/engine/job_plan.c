/* Where a job runs, and what it needs there. */
#include "engine/job.h"

/* Work goes to the first pool of whose time limit it is predicted to take at most this share. */
static const double LIMIT_SHARE = 0.5;
static const double LONG_WHOLE_MS = 500;
static const double PROBE_MS = 1, ALPHA_MS_PER_PIXEL = 5e-6;

/* Half of the processors stay free for the next burst, and for HTTP. */
static bool has_idle_processor(const Engine *engine) {
    return engine->options.gpu_decoding == GPU_DECODING_AUTO &&
           engine->admission.jobs < (uint32_t)divide_up(engine->options.threads, 2);
}

static bool plan_for(Job *job, Executor *executor, GError **error) {
    const Backend *backend = executor->backend;
    const GpuDecoding gpu_decoding = job->engine->options.gpu_decoding;
    PlanOptions options = {.backend = backend,
                           .decodes_on_cpu = gpu_decoding == GPU_DECODING_NEVER ||
                                             job->decodes_on_cpu || job->whole || job_is_whole(job),
                           .cpu_is_idle = has_idle_processor(job->engine),
                           .max_pixels = job->engine->options.max_pixels,
                           .max_frames = job->engine->options.max_frames,
                           .max_total_pixels = job->engine->options.max_total_pixels,
                           .encode = backend->runs_codecs && !job->needs_cpu_encoders,
                           .measures = job_is_whole(job) ? 0 : job->measures,
                           .answers = job->answers,
                           .texts = &job->texts,
                           .encoding = job->encoding};
    memcpy(options.hints, job->hints, sizeof options.hints);
    plan_free(job->plan);
    VideoPool *video_pool = options.decodes_on_cpu ? NULL : job_choose_video_pool(job, executor);
    job->inputs->video = video_pool ? job->video : NULL;
    job->plan = plan_new(job->pipeline, job->inputs, job->input_count, &options, error);
    job->video_pool =
        job->plan && job->plan->inputs->decoding == DECODING_AS_VIDEO ? video_pool : NULL;
    job->executor = executor;
    return job->plan != NULL;
}

static size_t workspace_bytes(const Job *job) {
    return graph_space_bytes(job->plan->graph, SPACE_WORKSPACE);
}

static bool fits_device(const Job *job) {
    return workspace_bytes(job) <= arena_capacity(job->executor->arena);
}

/* Among the GPUs with at least `bytes`; NULL if there is none. */
static Executor *least_busy_gpu(const Engine *engine, size_t bytes) {
    Executor *best = NULL;
    for (int32_t index = 0; index < engine->options.gpu_count; index++) {
        Executor *gpu = engine->devices[index];
        if (arena_capacity(gpu->arena) >= bytes &&
            (!best || executor_backlog_ms(gpu) < executor_backlog_ms(best)))
            best = gpu;
    }
    return best;
}

/* The plan may still not fit. */
static bool plan_for_gpu(Job *job, GError **error) {
    if (!plan_for(job, least_busy_gpu(job->engine, 0), error))
        return false;
    Executor *larger = fits_device(job) ? NULL : least_busy_gpu(job->engine, workspace_bytes(job));
    return !larger || plan_for(job, larger, error);
}

/* Once for each job, however often it is planned. */
static void count_fallback(Job *job, Fallback reason) {
    job->engine->fallbacks[reason] += !job->has_fallen_back[reason];
    job->has_fallen_back[reason] = true;
}

static bool plan_as_fallback(Job *job, Fallback reason, GError **error) {
    count_fallback(job, reason);
    return plan_for(job, job->engine->cpu, error);
}

/* Pixels from the CPU are kept between attempts, whereas each would repeat a serial pass. */
static bool is_sooner_with_kept_pixels(const Job *job) {
    return job->plan->asks && graph_has_serial_pass(job->plan->graph) &&
           has_idle_processor(job->engine);
}

/* The codecs' scratch may be all that does not fit. Leaves the last plan that it tried. */
static bool plan_without_codecs(Job *job, GError **error) {
    enum { DECODER = 1, ENCODERS = 2 };
    const int present = (plan_input_has_steps(job->plan->inputs) ? DECODER : 0) |
                        (plan_count_streams(job->plan) > 0 ? ENCODERS : 0);
    const bool lacks_decoder = job->decodes_on_cpu, lacks_encoders = job->needs_cpu_encoders;
    for (int dropped = 1; dropped <= present && !fits_device(job); dropped++) {
        if (dropped & ~present)
            continue;
        job->decodes_on_cpu = lacks_decoder || (dropped & DECODER);
        job->needs_cpu_encoders = lacks_encoders || (dropped & ENCODERS);
        if (!plan_for_gpu(job, error))
            return false;
        if (fits_device(job) && (dropped & DECODER))
            count_fallback(job, FALLBACK_DECODER_MEMORY);
        if (fits_device(job) && (dropped & ENCODERS))
            count_fallback(job, FALLBACK_ENCODER_MEMORY);
    }
    return true;
}

static bool choose_plan(Job *job, GError **error) {
    Engine *engine = job->engine;
    if (!engine_has_gpu(engine))
        return plan_for(job, engine->cpu, error);
    if (engine->device_lost)
        return plan_as_fallback(job, FALLBACK_DEVICE_LOST, error);
    if (!plan_for_gpu(job, error))
        return false;
    if (is_sooner_with_kept_pixels(job)) {
        job->decodes_on_cpu = true;
        if (!plan_for_gpu(job, error))
            return false;
    }
    if (!plan_without_codecs(job, error))
        return false;
    return fits_device(job) || plan_as_fallback(job, FALLBACK_DEVICE_MEMORY, error);
}

static double predict_codecs_ms(const Job *job) {
    Engine *engine = job->engine;
    const Plan *plan = job->plan;
    double milliseconds = 0;
    for (const PlanInput *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        const ImageHeader *header = &input->header;
        if (plan_input_needs_cpu(input))
            milliseconds += codec_pace_predict_ms(&engine->decoding_paces[header->format],
                                                  (double)header->width * header->height);
    }
    for (int32_t index = 0; !plan->asks && index < plan->result_count; index++) {
        const PlanResult *result = &plan->results[index];
        if (plan_result_needs_cpu(result))
            milliseconds += codec_pace_predict_ms(encoding_pace(engine, &result->encoding),
                                                  (double)result->width * result->height);
        else if (result->lacks_alpha)
            milliseconds += ALPHA_MS_PER_PIXEL * result->width * result->height;
    }
    return milliseconds;
}

/* One job alone, however long, leaves room for the next. */
static Load load_on(const Job *job, Backlog *backlog, double milliseconds, int32_t servers) {
    const double counted_ms = MIN(milliseconds, longest_wait_ms(job->engine)) / servers;
    return (Load){milliseconds > 0 ? backlog : NULL, (int64_t)(counted_ms * 1000)};
}

static void choose_codec_pool(Job *job, double milliseconds) {
    Engine *engine = job->engine;
    job->codecs = &engine->codec_pools[job->quickest_pool];
    while (milliseconds * 1000 > (double)job->codecs->time_limit * LIMIT_SHARE)
        job->codecs++;
    /* A job of many frames holds a thread for one window at a time. */
    const double frames = MAX(job->window, 1);
    job->codec_load =
        load_on(job, &job->codecs->backlog, frames * milliseconds, engine->options.threads);
}

void job_demote(Job *job) {
    job->quickest_pool = (int32_t)(job->codecs - job->engine->codec_pools) + 1;
    load_remove(job->codec_load);
    choose_codec_pool(job,
                      job->plan ? predict_codecs_ms(job) : (double)job->codecs->time_limit / 1000);
    load_add(job->codec_load);
}

static size_t cpu_codec_bytes(const Plan *plan) {
    size_t decoding = 0, encoding = 0;
    for (const PlanInput *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        if (input->decoding == DECODING_ON_CPU)
            decoding = MAX(decoding, codec_decode_bytes(input->file, &input->header));
    }
    for (int32_t index = 0; !plan->asks && index < plan->result_count; index++) {
        const PlanResult *result = &plan->results[index];
        if (plan_result_needs_cpu(result))
            encoding += codec_encode_bytes(&result->output.image, &result->encoding);
        else if (result->lacks_alpha)
            encoding += codec_alpha_bytes(&result->alpha.image);
    }
    return MAX(decoding, encoding);
}

static bool check_claim(const Job *job, const Claim *claim, GError **error) {
    const ImageHeader *header = job_header(job);
    const Admission *admission = &job->engine->admission;
    const bool has_half = claim->whole_share || claim->is_part;
    const size_t limit = has_half ? admission_half(admission) : admission->host_limit;
    if (claim->host_bytes <= limit)
        return true;
    g_autofree char *what = job->is_probed ? g_strdup_printf("%dx%d", header->width, header->height)
                                           : g_strdup(FORMATS[header->format].title);
    g_autofree char *needed = g_format_size_full(claim->host_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *allowed = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "this %s image needs %s of memory and %s may use %s; %s or raise host-memory", what,
                needed, has_half ? "files of many frames" : "jobs", allowed,
                job->texts.room > claim->host_bytes / 2 ? "ask for fewer or smaller texts"
                                                        : "send a smaller image");
}

bool job_plan_probe(Job *job, Claim *claim, GError **error) {
    choose_codec_pool(job, PROBE_MS);
    *claim = (Claim){.link.data = job};
    for (const Input *input = job->inputs; input < job->inputs + job->input_count; input++)
        claim->host_bytes =
            MAX(claim->host_bytes, codec_probe_bytes(input->header.format, input->file));
    return check_claim(job, claim, error);
}

bool job_plan(Job *job, Claim *claim, GError **error) {
    if (!choose_plan(job, error))
        return false;
    Executor *executor = job->executor;
    const double steps_ms = cost_model_predict_ms(executor->costs, job->plan->graph);
    const bool is_slow = executor_takes_long(executor, steps_ms);
    job->steps_load =
        load_on(job, is_slow ? &executor->long_backlog : &executor->quick_backlog, steps_ms, 1);
    choose_codec_pool(job, predict_codecs_ms(job));
    VideoPool *video_pool = job->video_pool;
    job->video_load = video_pool ? load_on(job, &video_pool->backlog, job_predict_video_ms(job),
                                           video_pool->max_decoders)
                                 : (Load){0};

    /* Its memory is held while it waits, so small jobs should pass it. */
    const bool waits_for_video =
        video_pool && executor_takes_long(executor, backlog_ms(&video_pool->backlog));
    Arena *arena = executor->arena;
    job->host_bytes =
        graph_space_bytes(job->plan->graph, SPACE_HOST) + (arena ? 0 : workspace_bytes(job));
    *claim = (Claim){.link.data = job,
                     .host_bytes = job->host_bytes + job->kept_bytes + cpu_codec_bytes(job->plan),
                     .is_slow = is_slow || waits_for_video,
                     .is_part = job->whole != NULL,
                     .arena = arena,
                     .device_bytes = workspace_bytes(job)};
    if (job->plan->inputs->decoding == DECODING_ON_DEVICE && !is_slow) {
        claim->pinned_input_bytes = job->inputs->file.size;
        claim->pinned_result_bytes = job->host_bytes;
    }
    if (graph_has_serial_pass(job->plan->graph) && !is_slow)
        claim->serial_share = &job->engine->admission.serial_shares[executor->backend->index];
    if (job_is_whole(job)) {
        const double frame_ms = predict_codecs_ms(job), all_ms = frame_ms * job_header(job)->frames;
        const bool is_long = all_ms > LONG_WHOLE_MS;
        *claim = job_claim_whole(job, is_long);
        choose_codec_pool(job, frame_ms);
        job->steps_load = load_on(job, &job->engine->whole_backlogs[is_long], all_ms,
                                  job->engine->options.threads);
    }
    claim->host_bytes += text_masks_book(&job->texts);
    return check_claim(job, claim, error);
}
