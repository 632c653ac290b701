#include "engine/track.h"

#include "codec/shared_palette.h"

static const Muxer *muxer_of(const Track *track) {
    return track->first.joining == JOINING_NONE ? NULL
                                                : codec_for(track->first.encoding.format)->muxer;
}

/* A GIF's frame can do without it, but a PNG has one palette or none. */
static void share_palette(Track *track, const Input *input, const EncoderHint *hint) {
    PlanResult *result = &track->first;
    EncodeOptions *encoding = &result->encoding;
    Palette *palette = &track->input_palette;
    const bool is_wanted = encoding->has_palette ? !result->has_new_shades
                                                 : result->tries_palette && !hint->outgrows_palette;
    if (!is_wanted || result->joining != JOINING_PIXELS || !input->header.has_palette ||
        !codec_for(input->header.format)->read_palette ||
        !codec_for(input->header.format)->read_palette(input->file, palette) ||
        (!encoding->has_palette && !shared_palette_add_transparent(palette)))
        return;
    encoding->quality = encoding->has_palette ? encoding->quality : PALETTE_MAX_COLOURS;
    encoding->has_palette = true;
    encoding->shared_palette = palette;
}

static void start(Track *track, const Job *part, int32_t index) {
    const PlanResult *result = &part->plan->results[index];
    track->first = *result;
    if (result->exif)
        g_bytes_ref(result->exif);
    share_palette(track, part->inputs, &part->whole->hints[index]);
    track->later_encoding = track->first.encoding;
    track->later_encoding.metadata = (Metadata){0};
    track->muxing.plays = job_header(part)->plays;
    if (result->joining == JOINING_PIXELS)
        track->differ.options =
            differ_options(&track->first.encoding, muxer_of(track)->rules, result->has_new_shades);
}

bool track_add_frame(Track *track, const Job *part, int32_t index, GError **error) {
    const PlanResult *result = &part->plan->results[index];
    if (job_header(part)->page == 0)
        start(track, part, index);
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

bool track_outgrows_palette(const Track *track, const Job *patch) {
    const Palette *shared = track->first.encoding.shared_palette;
    uint8_t indices[PALETTE_MAX_COLOURS];
    return shared && track->first.tries_palette &&
           !shared_palette_map(shared, plan_palette(patch->plan, patch->plan->results), indices);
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
