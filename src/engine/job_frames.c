/* A job of many frames. Each frame, and each patch of an animated result, is a part: a job of its
 * own, so that the lanes batch them like any others.
 *
 * A pass through the file goes in rounds, on a codec thread. A round joins the patches that the
 * last one started, cuts patches from its frames, and reads the next window of frames. The job then
 * waits for its parts. Each question takes a pass, and so does each quality that max_bytes tries.
 */
#include "codec/frames.h"
#include "engine/track.h"
#include "pipeline/seconds.h"

typedef struct {
    Job *job;
    uint8_t *pixels; /* its input */
    size_t pixel_bytes;
    Track *track; /* of a patch; NULL for a frame */
    Placement placement;
} Part;

struct FramePass {
    FrameReader *reader; /* NULL once there are no more frames */
    int32_t frames_read;
    GArray *parts;           /* of this round, in order */
    _Atomic int32_t running; /* those parts, and the round itself */
    size_t planned_bytes;    /* of its frames */
    size_t result_bytes;
    bool is_given_up;
    GBytes *answer;
    Image seconds[PLAN_MAX_INPUTS]; /* decoded once for all frames, at their inputs' places */
    Track tracks[PIPELINE_MAX_RENDITIONS];
    int32_t track_count;
};

/* Does nothing to one that has been freed. */
static void free_part(Job *job, Part *part) {
    if (!part->job)
        return;
    job_give_room(job, part->job->room_used);
    g_clear_pointer(&part->job, job_free);
    host_pool_give(job->engine->pool, part->pixels, part->pixel_bytes);
}

static void free_parts(Job *job, GArray *parts) {
    for (guint index = 0; index < parts->len; index++)
        free_part(job, &g_array_index(parts, Part, index));
    g_array_unref(parts);
}

static void drop_pass(Job *job) {
    FramePass *pass = g_steal_pointer(&job->pass);
    frame_reader_free(pass->reader);
    free_parts(job, pass->parts);
    for (const Image *second = pass->seconds; second < pass->seconds + job->input_count; second++)
        host_pool_give(job->engine->pool, second->data, image_bytes(second));
    job->room_used = 0;
    g_bytes_unref(pass->answer);
    for (int32_t index = 0; index < pass->track_count; index++)
        track_clear(&pass->tracks[index]);
    g_free(pass);
}

/* Parts */

static void end_wait(Job *job) {
    if (--job->pass->running == 0)
        task_queue_push(&job->codecs->tasks, &job->task);
}

static bool take_room_for(Job *part, size_t bytes, GError **error) {
    const bool is_taken = job_take_room(part->whole, bytes, error);
    part->room_used += is_taken ? bytes : 0;
    return is_taken;
}

/* Its claim has ended, so what it has made moves into the room of its whole, or else goes. */
static void part_done(void *context) {
    Job *part = context;
    size_t bytes = part->host_bytes;
    for (int32_t index = 0; index < PIPELINE_MAX_RENDITIONS; index++)
        bytes += encoded_part(part->results[index].body).size;
    if (part->outcome.error || !take_room_for(part, bytes, &part->outcome.error)) {
        for (int32_t index = 0; index < PIPELINE_MAX_RENDITIONS; index++)
            g_clear_pointer(&part->results[index].body, g_bytes_unref);
        job_give_back_host_memory(part);
    }
    end_wait(part->whole);
}

/* It lasts until the next part is added. NULL if there is no memory. */
static Part *add_part(Job *job, size_t pixel_bytes, GError **error) {
    GArray *parts = job->pass->parts;
    g_array_append_vals(parts, &(Part){.job = g_new0(Job, 1), .pixel_bytes = pixel_bytes}, 1);
    Part *part = &g_array_index(parts, Part, parts->len - 1);
    part->job->engine = job->engine;
    part->job->whole = job;
    part->job->deadline = job->deadline;
    part->job->is_probed = true;
    part->job->input_count = 1;
    if (!take_room_for(part->job, pixel_bytes, error))
        return NULL;
    if (!(part->pixels = host_pool_take(job->engine->pool, pixel_bytes)))
        refuse_for_memory(job_header(job)->format, error);
    return part->pixels ? part : NULL;
}

static bool start_part(Job *job, const Part *part, GError **error) {
    part->job->inputs->pixels = part->pixels;
    if (!job_plan(part->job, &part->job->claim, error))
        return false;
    job->pass->planned_bytes += part->track ? 0 : part->pixel_bytes + part->job->host_bytes;
    job->pass->running++;
    job_submit_part(part->job, part_done, part->job);
    return true;
}

static bool blame_page(const Job *job, int32_t page, GError **error) {
    if (job_header(job)->sequence == SEQUENCE_DOCUMENT && (*error)->code != ERROR_DEADLINE)
        g_prefix_error(error, "page %d: ", page);
    return false;
}

static bool start_patch(Job *job, Track *track, GError **error) {
    Part *part = add_part(job, image_bytes(&track->differ.shown), error);
    if (!part)
        return false;
    const Patch patch = differ_take_patch(&track->differ, part->pixels);
    part->track = track;
    part->placement = patch.placement;
    part->job->encoding = track_patch_encoding(track);
    part->job->inputs->header = (ImageHeader){.format = part->job->encoding->format,
                                              .width = patch.pixels.width,
                                              .height = patch.pixels.height,
                                              .channels = patch.pixels.channels,
                                              .type = patch.pixels.type,
                                              .orientation = 1,
                                              .frames = 1};
    return start_part(job, part, error);
}

/* A document's page has its own channels, profile and tags. Other frames have the file's. */
static bool describe_frame(const Job *job, const ImageHeader *header, Metadata *found, Job *part,
                           GError **error) {
    Input *input = part->inputs;
    part->pipeline = pipeline_ref(job->pipeline);
    part->measures = job->pass->frames_read == 0 && !job->outcome.measures ? job->measures : 0;
    for (; part->input_count < job->input_count; part->input_count++) {
        Input *second = &part->inputs[part->input_count];
        *second = job->inputs[part->input_count];
        second->borrows_metadata = true;
        second->pixels = job->pass->seconds[part->input_count].data;
    }
    for (int32_t index = 0; index < PIPELINE_MAX_RENDITIONS; index++)
        part->hints[index].search = job->hints[index].search;
    if (header_frames_decide_alike(job_header(job))) {
        *input = job->inputs[0];
        input->borrows_metadata = true;
        input->header.page = header->page;
        input->header.delay = header->delay;
        part->answers = job->answers;
        return true;
    }
    *input = (Input){job->inputs->file, .header = *header};
    input->header.frames = job_header(job)->frames;
    input->header.sequence = SEQUENCE_DOCUMENT;
    input->header.total_pixels = job_header(job)->total_pixels;
    return input_interpret(input, job->pipeline, found, error);
}

static bool apply_cpu_profile(const Input *input, const Image *pixels, GError **error) {
    Profile *profile = input_cpu_profile(input);
    return !profile || profile_convert(profile, pixels, error);
}

static bool start_frame(Job *job, const ImageHeader *header, Metadata *found, GError **error) {
    Image pixels = header_shape(header, 1);
    const Part *part = add_part(job, image_bytes(&pixels), error);
    if (!part)
        return false;
    pixels.data = part->pixels;
    if (!frame_reader_copy(job->pass->reader, &pixels, error) ||
        !describe_frame(job, header, found, part->job, error))
        return false;
    return apply_cpu_profile(part->job->inputs, &pixels, error) && start_part(job, part, error);
}

static bool decode_second(Job *job, const Input *input, Image *pixels, GError **error) {
    const size_t decoder_bytes = codec_decode_bytes(input->file, &input->header);
    *pixels = header_shape(&input->header, 1);
    if (!job_take_room(job, image_bytes(pixels) + decoder_bytes, error))
        return false;
    pixels->data = host_pool_take(job->engine->pool, image_bytes(pixels));
    const bool decoded = pixels->data
                             ? codec_decode(input->file, &input->header, 1, pixels, error) &&
                                   apply_cpu_profile(input, pixels, error)
                             : refuse_for_memory(input->header.format, error);
    job_give_room(job, decoder_bytes);
    return decoded || second_blame(input->name, error);
}

static void start_pass(Job *job, GError **error) {
    job->pass = g_new0(FramePass, 1);
    for (int32_t index = 1; index < job->input_count; index++) {
        if (!decode_second(job, &job->inputs[index], &job->pass->seconds[index], error))
            return;
    }
    job->pass->reader = frame_reader_new(job->inputs->file, job_header(job),
                                         input_probe_depth(job->pipeline), error);
}

/* Rounds */

static bool read_frame(Job *job, GError **error) {
    FramePass *pass = job->pass;
    ImageHeader header;
    g_auto(Metadata) found = {0};
    /* Only a frame that is slow by itself needs a slower pool. */
    job->work_started = g_get_monotonic_time();
    if (!frame_reader_next(pass->reader, &header, &found, error) ||
        !start_frame(job, &header, &found, error))
        return blame_page(job, pass->frames_read, error);
    if (++pass->frames_read == job_header(job)->frames)
        g_clear_pointer(&pass->reader, frame_reader_free);
    return true;
}

/* The window ends early if it would keep the thread from other jobs for long. */
static bool read_window(Job *job, GError **error) {
    const ImageHeader *header = job_header(job);
    const int64_t started = g_get_monotonic_time();
    int32_t count = 0;
    for (;
         job->pass->reader && count < job->window && job->pass->planned_bytes < job->window_bytes &&
         (count == 0 || g_get_monotonic_time() - started < job->codecs->time_limit / 4);
         count++) {
        if (!read_frame(job, error))
            return false;
    }
    const double milliseconds = milliseconds_since(started);
    job_record_stage(job, STAGE_DECODE, milliseconds, HARDWARE_CPU);
    if (count > 0)
        codec_pace_observe(&job->engine->decoding_paces[header->format],
                           (double)header->total_pixels / header->frames * count, milliseconds);
    return true;
}

static void take_answer(FramePass *pass, const Job *part) {
    GBytes *answer = part->results[0].body;
    if (!pass->answer) {
        pass->answer = g_bytes_ref(answer);
        return;
    }
    const View view = part->plan->results[0].output;
    const Image own = graph_image(part->plan->graph, view);
    Image total = own;
    total.data = (uint8_t *)encoded_part(pass->answer).data;
    part->plan->merge(&total, &own);
}

static bool take_part(Job *job, const Part *part, GError **error) {
    FramePass *pass = job->pass;
    const Plan *plan = part->job->plan;
    if (part->job->outcome.error) {
        g_propagate_error(error, g_steal_pointer(&part->job->outcome.error));
        return blame_page(job, job_header(part->job)->page, error);
    }
    if (part->job->outcome.measures)
        job->outcome.measures = g_steal_pointer(&part->job->outcome.measures);
    if (part->track && track_outgrows_palette(part->track, part->job)) {
        job->hints[part->track - pass->tracks].outgrows_palette = pass->is_given_up = true;
        g_clear_pointer(&pass->reader, frame_reader_free);
    }
    if (part->track)
        return track_add_still(part->track, part->job->results[0].body, &part->placement, error);
    if (plan->asks) {
        take_answer(pass, part->job);
        return true;
    }
    pass->track_count = plan->result_count;
    for (int32_t index = 0; index < pass->track_count; index++) {
        Track *track = &pass->tracks[index];
        if (!track_add_frame(track, part->job, index, error) ||
            (track_has_patch(track, false) && !start_patch(job, track, error)))
            return false;
    }
    return true;
}

/* The parts ran together, so a stage took as long as in the slowest. */
static void record_stages(Job *job, const GArray *parts) {
    for (Stage stage = STAGE_FILTER; stage < STAGE_COUNT; stage++) {
        StageTiming slowest = {0, job->outcome.timings[stage].hardware};
        for (guint index = 0; index < parts->len; index++) {
            const StageTiming timing =
                g_array_index(parts, Part, index).job->outcome.timings[stage];
            slowest.milliseconds = MAX(slowest.milliseconds, timing.milliseconds);
            slowest.hardware =
                timing.hardware > slowest.hardware ? timing.hardware : slowest.hardware;
        }
        job_record_stage(job, stage, slowest.milliseconds, slowest.hardware);
    }
}

static bool take_room_for_results(Job *job, GError **error) {
    FramePass *pass = job->pass;
    const size_t before = pass->result_bytes;
    pass->result_bytes = 0;
    for (int32_t index = 0; index < pass->track_count; index++)
        pass->result_bytes += pass->tracks[index].muxing.file.size;
    return job_take_room(job, pass->result_bytes - before, error);
}

static bool take_parts(Job *job, const GArray *parts, GError **error) {
    FramePass *pass = job->pass;
    record_stages(job, parts);
    for (guint index = 0; index < parts->len; index++) {
        Part *part = &g_array_index(parts, Part, index);
        if (!take_part(job, part, error))
            return false;
        free_part(job, part);
        if (!take_room_for_results(job, error))
            return false;
    }
    for (Track *track = pass->tracks; track < pass->tracks + pass->track_count; track++) {
        if (track_has_patch(track, !pass->reader) && !start_patch(job, track, error))
            return false;
    }
    return true;
}

void job_advance_frames(Job *job) {
    GError **error = &job->outcome.error;
    if (!job->pass)
        start_pass(job, error);
    FramePass *pass = job->pass;
    GArray *finished = pass->parts ? pass->parts : g_array_new(false, false, sizeof(Part));
    pass->parts = g_array_new(false, false, sizeof(Part));
    pass->running = 1;
    pass->planned_bytes = 0;
    const bool goes_on = !*error && !job_is_overdue(job, error) && take_parts(job, finished, error);
    free_parts(job, finished);
    if (goes_on)
        read_window(job, error);
}

/* Passes */

static bool finish_results(Job *job, bool *repeats, size_t *bytes) {
    FramePass *pass = job->pass;
    for (int32_t index = 0; index < pass->track_count; index++) {
        Track *track = &pass->tracks[index];
        if (!track_finish(track, &job->results[index], &job->outcome.error) ||
            (track->first.joining != JOINING_NONE && !job_check_size(job, index, &track->first)))
            return false;
        *repeats |= !job->results[index].body;
        *bytes += encoded_part(job->results[index].body).size;
    }
    return true;
}

bool job_go_on_with_frames(Job *job) {
    FramePass *pass = job->pass;
    if (pass->parts->len > 0) {
        end_wait(job);
        return true;
    }
    const int32_t count = pass->track_count;
    bool repeats = pass->answer || pass->is_given_up;
    size_t bytes = 0;
    const bool succeeded =
        !job->outcome.error && (repeats || finish_results(job, &repeats, &bytes));
    if (succeeded && pass->answer)
        job->answers = g_slist_append(job->answers, g_steal_pointer(&pass->answer));
    drop_pass(job);
    if (succeeded && repeats) {
        for (int32_t index = 0; index < count; index++)
            g_clear_pointer(&job->results[index].body, g_bytes_unref);
        job_repeat(job);
    } else if (succeeded) {
        job->outcome.results = job->results;
        job->outcome.result_count = count;
        job_succeed(job, bytes);
    }
    return succeeded;
}
