/* A job until its header is known. */
#include "engine/job.h"
#include "pipeline/seconds.h"

static bool probe_and_choose(Job *job, Input *input, Metadata *found, GError **error) {
    const Format format = input->header.format;
    if (!codec_probe(format, input->file, 0, job->choose ? READ_METADATA : READ_HEADER_ALONE,
                     &input->header, found, error) ||
        (job->choose && !job->choose(job->choice_context, &input->header, &job->pipeline, error)))
        return false;
    return input->header.frames == 1 || !input_is_taken_whole(job->pipeline, format) ||
           codec_probe(format, input->file, ALL_FRAMES, READ_HEADER_ALONE, &input->header, NULL,
                       error);
}

static bool probe_first(Job *job, GError **error) {
    g_auto(Metadata) found = {0};
    return (job->chooses_pipeline && !job->pipeline
                ? probe_and_choose(job, job->inputs, &found, error)
                : input_probe(job->inputs, job->pipeline, &found, error)) &&
           input_interpret(job->inputs, job->pipeline, &found, error);
}

/* Indices cannot be measured, so the file is also decoded to its colours. */
static bool add_measured_input(Job *job, GError **error) {
    Input *input = &job->inputs[job->input_count++];
    *input = (Input){.file = job->inputs->file};
    if (!codec_read_header(input->file, &input->header, error))
        return false;
    input->header.allows_partial = job->inputs->header.allows_partial;
    return true;
}

bool job_probe(Job *job, GError **error) {
    for (int32_t index = 0; index < job->input_count; index++)
        input_clear(&job->inputs[index]); /* a probe may begin again */
    if (!probe_first(job, error))
        return false;
    for (Input *input = job->inputs + 1; input < job->inputs + job->input_count; input++) {
        if (!input_probe_second(input, job->pipeline, error))
            return second_blame(input->name, error);
    }
    return job->is_probed =
               !job->measures || !job->inputs->palette || add_measured_input(job, error);
}

/* Takes the job. */
static Job *start(Job *taken, Engine *engine, Encoded file, const Pipeline *seconds,
                  GError **error) {
    g_autoptr(Job) job = taken;
    job->engine = engine;
    job_start_clock(job);
    job->inputs[job->input_count++].file = file;
    for (const Second *second; (second = pipeline_second(seconds, job->input_count - 1));)
        job->inputs[job->input_count++] = (Input){encoded_part(second->file), .name = second->name};
    bool needs_sandbox = false;
    for (Input *input = job->inputs; input < job->inputs + job->input_count; input++) {
        if (!format_identify(input->file, &input->header.format, error))
            return NULL;
        needs_sandbox |= codec_probes_in_sandbox(input->header.format);
    }
    const bool started = needs_sandbox
                             ? job_plan_probe(job, &job->claim, error)
                             : job_probe(job, error) &&
                                   (job_ends_with_header(job) || job_plan(job, &job->claim, error));
    return started ? g_steal_pointer(&job) : NULL;
}

Job *job_new_measuring(Engine *engine, Pipeline *pipeline, Measures measures, Encoded input,
                       GError **error) {
    Job *job = g_new0(Job, 1);
    job->pipeline = pipeline;
    job->measures = measures;
    return start(job, engine, input, pipeline, error);
}

Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error) {
    return job_new_measuring(engine, pipeline, 0, input, error);
}

Job *job_new_choosing_with(Engine *engine, PipelineChooser *choose, void *context, Encoded input,
                           const Pipeline *seconds, GError **error) {
    Job *job = g_new0(Job, 1);
    job->chooses_pipeline = true;
    job->choose = choose;
    job->choice_context = context;
    return start(job, engine, input, seconds, error);
}

Job *job_new_choosing(Engine *engine, PipelineChooser *choose, void *context, Encoded input,
                      GError **error) {
    return job_new_choosing_with(engine, choose, context, input, NULL, error);
}

const ImageHeader *job_header(const Job *job) {
    return &job->inputs->header;
}

bool job_is_planned(const Job *job) {
    return job->plan != NULL;
}
