/* The memory of a job of many frames. Its parts claim what they need to run. What they leave behind
 * for a round, and the growing results, lie in the job's own room. */
#include "codec/differ.h"
#include "codec/frames.h"
#include "engine/job.h"

/* Of the jobs' memory. */
enum { WINDOW_SHARE = 64, RESULTS_SHARE = 8 };
enum { LEAST_WINDOW = 16, RESULT_BYTES_PER_INPUT_BYTE = 4, LEAST_RESULT_BYTES = 1 << 20 };

/* The size of a tensor is known, and the rest is a guess. */
static size_t estimate_results(const Job *job) {
    const ImageHeader *header = job_header(job);
    size_t bytes = MIN(LEAST_RESULT_BYTES + RESULT_BYTES_PER_INPUT_BYTE * job->inputs->file.size,
                       job->engine->admission.host_limit / RESULTS_SHARE);
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        const PlanResult *result = &job->plan->results[index];
        if (result->encoding.format == FORMAT_NPY)
            bytes += (size_t)header->frames * image_bytes(&result->output.image);
    }
    return bytes;
}

Claim job_claim_whole(Job *job, bool is_long) {
    Engine *engine = job->engine;
    const ImageHeader *header = job_header(job);
    size_t canvas_bytes = 0, differ_bytes = 0;
    for (int32_t index = 0; index < job->plan->result_count; index++) {
        const PlanResult *result = &job->plan->results[index];
        const Image canvas = differ_canvas(result->width, result->height);
        canvas_bytes += image_bytes(&canvas);
        differ_bytes +=
            result->joining == JOINING_PIXELS ? DIFFER_CANVASES * image_bytes(&canvas) : 0;
    }
    /* Its pixels, the memory of its plan, and a patch with its file. */
    const size_t frame_bytes = header->largest_frame_bytes + job->host_bytes + 2 * canvas_bytes;
    const size_t most = MAX(LEAST_WINDOW, (size_t)engine->options.threads);
    job->window = (int32_t)CLAMP(engine->admission.host_limit / WINDOW_SHARE / frame_bytes, 1,
                                 MIN(most, (size_t)header->frames));
    job->window_bytes = (size_t)job->window * frame_bytes;
    job->room = job->window_bytes + estimate_results(job);
    job->room_used = job->host_bytes = 0;
    return (Claim){.link.data = job,
                   .host_bytes =
                       frame_reader_bytes(job->inputs->file, header) + differ_bytes + job->room,
                   .is_slow = true,
                   .whole_share = &engine->admission.whole_shares[is_long]};
}

bool job_take_room(Job *job, size_t bytes, GError **error) {
    Admission *admission = &job->engine->admission;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->room_lock);
    const size_t more = MAX(job->room_used + bytes, job->room) - job->room;
    if (more == 0 || admission_grow(admission, &job->claim, more)) {
        job->room += more;
        job->room_used += bytes;
        return true;
    }
    if (job->claim.host_bytes + more <= admission_half(admission))
        return fail(error, ERROR_OVERLOADED, "no memory is left for the result; try again shortly");
    g_autofree char *allowed =
        g_format_size_full(admission_half(admission), G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "the result outgrows the %s of memory that files of many frames may use; ask for a "
                "smaller image or raise host-memory",
                allowed);
}

void job_give_room(Job *job, size_t bytes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->room_lock);
    job->room_used -= bytes;
}
