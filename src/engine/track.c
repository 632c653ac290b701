#include "engine/track.h"

static const Muxer *muxer_of(const Track *track) {
    return track->first.joining == JOINING_NONE ? NULL
                                                : codec_for(track->first.encoding.format)->muxer;
}

static void start(Track *track, const Job *part, const PlanResult *result) {
    track->first = *result;
    if (result->exif)
        g_bytes_ref(result->exif);
    const Input *input = part->inputs;
    if (result->encoding.has_palette && !result->has_new_shades &&
        input->header.format == result->encoding.format &&
        codec_for(input->header.format)->read_palette(input->file, &track->input_palette))
        track->first.encoding.shared_palette = &track->input_palette;
    track->later_encoding = track->first.encoding;
    track->later_encoding.metadata = (Metadata){0};
    track->muxing.plays = job_header(part)->plays;
    if (result->joining == JOINING_PIXELS)
        track->differ.options =
            differ_options(&result->encoding, muxer_of(track)->rules, result->has_new_shades);
}

bool track_add_frame(Track *track, const Job *part, int32_t index, GError **error) {
    const PlanResult *result = &part->plan->results[index];
    if (job_header(part)->page == 0)
        start(track, part, result);
    track->first.dropped |= result->dropped;
    if (result->joining == JOINING_UNUSED)
        return true;
    if (plan_result_is_file(result))
        return track_add_still(track, part->results[index].body, NULL, error);
    const Image frame = graph_image(part->plan->graph, result->output);
    return differ_add(&track->differ, &frame, job_header(part)->delay) ||
           refuse_for_memory(result->encoding.format, error);
}

bool track_has_patch(const Track *track, bool has_ended) {
    return track->differ.frames - track->differ.patches > !has_ended;
}

const EncodeOptions *track_patch_encoding(const Track *track) {
    return track->differ.patches == 1 ? &track->first.encoding : &track->later_encoding;
}

bool track_add_still(Track *track, GBytes *still, const Placement *placement, GError **error) {
    const Muxer *muxer = muxer_of(track);
    const bool added = muxer ? muxer->add(&track->muxing, encoded_part(still), placement, error)
                             : muxing_append(&track->muxing, encoded_part(still), error);
    track->muxing.frames += added;
    return added;
}

bool track_finish(Track *track, JobResult *result, GError **error) {
    const Muxer *muxer = muxer_of(track);
    if (muxer && muxer->finish && !muxer->finish(&track->muxing, error))
        return false;
    const PlanResult *first = &track->first;
    *result = (JobResult){first->name,
                          file_buffer_steal(&track->muxing.file),
                          first->encoding.format,
                          first->width,
                          first->height,
                          track->muxing.frames,
                          first->dropped};
    return true;
}

void track_clear(Track *track) {
    g_bytes_unref(track->first.exif);
    differ_clear(&track->differ);
    muxing_clear(&track->muxing);
}
