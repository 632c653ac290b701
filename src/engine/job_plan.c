/* Where a job runs, and what it needs there. */
#include "engine/job.h"

static bool plan_for(Job *job, Executor *executor, GError **error) {
    const Backend *backend = executor->backend;
    PlanOptions options = {.backend = backend,
                           .max_pixels = job->engine->options.max_pixels,
                           .encode = backend->runs_codecs && !job->needs_cpu_encoder,
                           .stream_capacity = job->stream_capacity,
                           .answers = job->answers};
    if (backend->runs_codecs && !job->needs_cpu_decoder)
        options.file = job->input;
    plan_free(job->plan);
    job->plan = job->pipeline ? plan_new(job->pipeline, &job->header, &options, error)
                              : plan_statistics(&job->header, &options, error);
    job->executor = executor;
    return job->plan != NULL;
}

static size_t workspace_bytes(const Job *job) {
    return graph_space_bytes(job->plan->graph, SPACE_WORKSPACE);
}

static bool choose_plan(Job *job, GError **error) {
    Engine *engine = job->engine;
    if (engine->gpu && !engine->device_lost) {
        if (!plan_for(job, engine->gpu, error))
            return false;
        if (workspace_bytes(job) <= arena_capacity(engine->gpu->arena))
            return true;
        /* An encoder's scratch may be all that does not fit. */
        if (job->plan->results[0].encoded) {
            job->needs_cpu_encoder = true;
            if (!plan_for(job, engine->gpu, error))
                return false;
            if (workspace_bytes(job) <= arena_capacity(engine->gpu->arena)) {
                engine->encoder_fallbacks++;
                return true;
            }
        }
    }
    engine->cpu_fallbacks += engine->gpu != NULL;
    return plan_for(job, engine->cpu, error);
}

static size_t cpu_codec_bytes(const Plan *plan) {
    const PlanResult *result = &plan->results[0];
    const Codec *encoder = codec_for(result->encoding.format);
    size_t decoding = plan->decoding == DECODING_ON_CPU ? plan->header.decoder_bytes : 0;
    size_t encoding = result->encoded || plan->asks
                          ? 0
                          : encoder->encoder_bytes(&result->output.image, &result->encoding);
    return MAX(decoding, encoding);
}

bool job_plan(Job *job, Claim *claim, GError **error) {
    if (!choose_plan(job, error))
        return false;
    Arena *arena = job->executor->arena;
    job->host_bytes =
        graph_space_bytes(job->plan->graph, SPACE_HOST) + (arena ? 0 : workspace_bytes(job));
    *claim = (Claim){.link.data = job,
                     .host_bytes = job->host_bytes + cpu_codec_bytes(job->plan),
                     .is_slow = executor_takes_long(job->executor, job->plan->graph),
                     .arena = arena,
                     .device_bytes = workspace_bytes(job)};

    size_t limit = job->engine->admission.host_limit;
    if (claim->host_bytes <= limit)
        return true;
    g_autofree char *needed = g_format_size_full(claim->host_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *allowed = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "this %dx%d image needs %s of memory and jobs may use %s; send a smaller image or "
                "raise host-memory",
                job->header.width, job->header.height, needed, allowed);
}
