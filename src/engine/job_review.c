/* What an attempt at a job has come to: it is done, it goes on to the CPU's encoders, it is planned
 * again, or it has failed. Every reason to plan again is in this file. */
#include "engine/job.h"

#include "base/log.h"
#include "codec/metadata/metadata.h"
#include "image/stream.h"

/* A search for a quality takes up to eight, and each may need a larger buffer. */
enum { MAX_REPEATS = 32 };

typedef enum { NEXT_FINISH, NEXT_ENCODE, NEXT_ENCODE_AGAIN, NEXT_REPEAT, NEXT_FAIL } Next;

static Image output_of(const Job *job, int32_t index) {
    return graph_image(job->plan->graph, job->plan->results[index].output);
}

/* A decoder's verdict is the graph's, so every input that had steps goes to the CPU. */
static void decline_inputs(Job *job) {
    for (int32_t index = 0; index < job->input_count; index++) {
        if (plan_input_has_steps(&job->plan->inputs[index])) {
            job->engine->declines[STAGE_DECODE][job->inputs[index].header.format]++;
            job->inputs[index].needs_cpu_decoder = true;
        }
    }
}

static bool decoders_agreed(Job *job) {
    const uint32_t irregularity = graph_irregularity(job->plan->graph);
    if (irregularity == 0)
        return true;
    log_line(LOG_LEVEL_DEBUG, "the GPU's decoder hands a file to the CPU, for reason %u",
             irregularity);
    decline_inputs(job);
    return false;
}

void job_repeat_with_cpu_decoder(Job *job) {
    decline_inputs(job);
    job_repeat(job);
}

static bool stream_is_whole(const Job *job, int32_t index) {
    const EncodeOptions *encoding = &job->plan->results[index].encoding;
    return !codec_for(encoding->format)->stream_is_bare &&
           !metadata_has_parts(&encoding->metadata) && encoded_part(job->alphas[index]).size == 0;
}

/* Gives a result its body from what the device wrote, unless its alpha is still to come. Otherwise
 * it leaves a hint, and returns false. */
static bool take_stream(Job *job, int32_t index) {
    const EncodeOptions *encoding = &job->plan->results[index].encoding;
    const Image stream = output_of(job, index);
    const StreamHeader *header = (const StreamHeader *)stream.data;
    Encoded file = {stream.data + sizeof *header, header->bytes};
    if (header->suits_the_cpu || plan_found_palette(job->plan, &job->plan->results[index])) {
        job->engine->declines[STAGE_ENCODE][encoding->format]++;
        job->hints[index].is_declined[encoding->format] = true;
        return false;
    }
    if (file.size > stream_capacity(&stream)) {
        job->engine->encoder_retries++;
        job->hints[index].stream_capacity = file.size;
        return false;
    }
    if (job_awaits_alpha(job, index))
        return true;
    const Codec *codec = codec_for(encoding->format);
    const Metadata *metadata = &encoding->metadata;
    if (resolution_is_known(metadata->resolution))
        file = codec->set_resolution(stream.data + sizeof *header, file.size, metadata->resolution);
    job->results[index].body = stream_is_whole(job, index)
                                   ? g_bytes_new_static(file.data, file.size)
                                   : codec->complete(file, job->alphas[index], metadata);
    return true;
}

bool job_check_size(Job *job, int32_t index, PlanResult *result) {
    QualitySearch *search = &job->hints[index].search;
    GBytes **body = &job->results[index].body;
    const int32_t tried = result->encoding.quality;
    if (!quality_search_advance(search, result->limit, result->encoding, g_bytes_get_size(*body),
                                &job->outcome.error)) {
        if (result->name)
            g_prefix_error(&job->outcome.error, "rendition '%s': ", result->name);
        return false;
    }
    quality_search_apply(search, &result->encoding);
    if (result->encoding.quality != tried)
        g_clear_pointer(body, g_bytes_unref);
    return true;
}

static Next review_results(Job *job) {
    const Plan *plan = job->plan;
    bool repeats = false, lacks_bodies = job_awaits_measures(job), needs_palette = false;
    for (int32_t index = 0; index < plan->result_count; index++) {
        if (!job->results[index].body && plan->results[index].encoded)
            repeats |= !take_stream(job, index);
        lacks_bodies |= !job->results[index].body && plan_result_is_file(&plan->results[index]);
    }
    if (lacks_bodies)
        return repeats ? NEXT_REPEAT : NEXT_ENCODE;
    for (int32_t index = 0; index < plan->result_count; index++) {
        PlanResult *result = &plan->results[index];
        if (result->joining != JOINING_NONE)
            continue;
        if (!job_check_size(job, index, result))
            return NEXT_FAIL;
        if (job->results[index].body)
            continue;
        repeats |= result->encoded;
        needs_palette |= result->encoding.has_palette;
        lacks_bodies = true;
    }
    return needs_palette  ? NEXT_REPEAT
           : repeats      ? NEXT_ENCODE_AGAIN
           : lacks_bodies ? NEXT_ENCODE
                          : NEXT_FINISH;
}

static Next review(Job *job, const GError *failure) {
    if (failure && job->executor == job->engine->cpu) {
        job->outcome.error = g_error_copy(failure);
        return NEXT_FAIL;
    }
    if (failure) {
        engine_lose_device(job->engine, failure);
        /* A hung device may still write to this memory, so it is never reused. */
        job->host_memory = NULL;
        return NEXT_REPEAT;
    }
    if (!decoders_agreed(job))
        return NEXT_REPEAT;
    if (!cursor_finished(&job->task.cursor)) {
        job_is_overdue(job, &job->outcome.error);
        return NEXT_FAIL;
    }
    if (!job->plan->asks)
        return review_results(job);
    if (job_shares_answers(job)) {
        job->results[0].body = plan_answer(job->plan);
        return NEXT_FINISH;
    }
    job->answers = g_slist_append(job->answers, plan_answer(job->plan));
    return NEXT_REPEAT;
}

/* Streams are sent from where the device wrote them, so that part of the job's memory stays. */
static void finish(Job *job) {
    size_t stream_bytes = 0, other_bytes = 0;
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        const PlanResult *planned = &job->plan->results[index];
        GBytes *body = job->results[index].body;
        const Encoded file = encoded_part(body);
        if (planned->encoded && stream_is_whole(job, index))
            stream_bytes = MAX(stream_bytes, (size_t)(file.data + file.size - job->host_memory));
        else
            other_bytes += file.size;
        job->results[index] =
            (JobResult){planned->name,   body, planned->encoding.format, planned->width,
                        planned->height, 1,    planned->dropped};
    }
    if (job->whole) /* which reads the part's memory, and gives it room */
        stream_bytes = other_bytes = 0;
    else if (stream_bytes > 0)
        stream_bytes = job->host_bytes =
            host_pool_shrink(job->engine->pool, job->host_memory, job->host_bytes, stream_bytes);
    else
        job_give_back_host_memory(job);
    job->outcome.results = job->results;
    job->outcome.result_count = job->plan->result_count;
    job_succeed(job, stream_bytes + other_bytes);
}

void job_review(Job *job, const GError *failure) {
    Next next = review(job, failure);
    /* Each operation asks once, so questions need no cap. */
    if ((next == NEXT_REPEAT || next == NEXT_ENCODE_AGAIN) && !job->plan->asks &&
        ++job->repeats > MAX_REPEATS) {
        fail(&job->outcome.error, ERROR_UNENCODABLE, "the result was not settled in %d attempts",
             MAX_REPEATS);
        next = NEXT_FAIL;
    }
    if (next == NEXT_FINISH) {
        finish(job);
    } else if (next == NEXT_ENCODE) {
        /* Encoding goes before decoding, because it frees memory. */
        job->next_work = CODEC_ENCODE;
        task_queue_push_first(&job->codecs->tasks, &job->task);
    } else if (next == NEXT_ENCODE_AGAIN) {
        job_encode_again(job);
    } else if (next == NEXT_REPEAT) {
        job_repeat(job);
    } else {
        job_fail(job);
    }
}

/* Lanes */

static void record_steps(Job *job) {
    const Hardware hardware = job->executor->backend->hardware;
    const PlanInput *input = job->plan->inputs;
    double times[STAGE_COUNT] = {0};
    for (Primitive primitive = 0; primitive < PRIMITIVE_COUNT; primitive++)
        times[primitive_stage(primitive)] += job->task.cursor.primitive_ms[primitive];
    if (plan_input_has_steps(input))
        job_record_stage(job, STAGE_DECODE, times[STAGE_DECODE], hardware);
    else
        times[STAGE_FILTER] += times[STAGE_DECODE]; /* the upload of pixels */
    if (plan_count_streams(job->plan) > 0)
        job_record_stage(job, STAGE_ENCODE, times[STAGE_ENCODE], hardware);
    job_record_stage(job, STAGE_FILTER, times[STAGE_FILTER], hardware);
}

static bool task_should_stop(const Task *task) {
    const Job *job = (const Job *)task;
    return graph_irregularity(job->plan->graph) != 0 || job_is_overdue(job, NULL);
}

static void task_ended(Task *task, const GError *failure) {
    if (!failure)
        record_steps((Job *)task);
    job_review((Job *)task, failure);
}

const ExecutorHooks JOB_EXECUTOR_HOOKS = {task_should_stop, task_ended};
