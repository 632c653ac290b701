/* A job until its header is known. */
#include "engine/job.h"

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

bool job_probe(Job *job, GError **error) {
    for (Input *input = job->inputs; input < job->inputs + job->input_count; input++) {
        g_auto(Metadata) found = {0};
        input_clear(input); /* a probe may begin again */
        if (!(job->chooses_pipeline && !job->pipeline
                  ? probe_and_choose(job, input, &found, error)
                  : input_probe(input, job->pipeline, &found, error)) ||
            !input_interpret(input, job->pipeline, &found, error))
            return false;
    }
    return job->is_probed = true;
}

/* Takes the job. */
static Job *start(Job *taken, Engine *engine, Encoded file, GError **error) {
    g_autoptr(Job) job = taken;
    job->engine = engine;
    job_start_clock(job);
    Input *input = &job->inputs[job->input_count++];
    input->file = file;
    if (!format_identify(file, &input->header.format, error))
        return NULL;
    const bool started = codec_probes_in_sandbox(input->header.format)
                             ? job_plan_probe(job, &job->claim, error)
                             : job_probe(job, error) &&
                                   (job_ends_with_header(job) || job_plan(job, &job->claim, error));
    return started ? g_steal_pointer(&job) : NULL;
}

Job *job_new(Engine *engine, Pipeline *pipeline, Encoded input, GError **error) {
    Job *job = g_new0(Job, 1);
    job->pipeline = pipeline;
    return start(job, engine, input, error);
}

Job *job_new_choosing(Engine *engine, PipelineChooser *choose, void *context, Encoded input,
                      GError **error) {
    Job *job = g_new0(Job, 1);
    job->chooses_pipeline = true;
    job->choose = choose;
    job->choice_context = context;
    return start(job, engine, input, error);
}

const ImageHeader *job_header(const Job *job) {
    return &job->inputs->header;
}

bool job_is_planned(const Job *job) {
    return job->plan != NULL;
}
