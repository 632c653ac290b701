#include "plan/input.h"

#include "codec/metadata/credits.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"
#include "pipeline/parsed.h"
#include "plan/input_samples.h"

static int32_t count_whole_results(const Pipeline *pipeline, Format format) {
    int32_t count = 0;
    for (int32_t index = 0; index < pipeline_result_count(pipeline); index++) {
        Value output[OUTPUT_KEY_COUNT];
        pipeline_result_output(pipeline, index, output);
        count += encoding_format_for_frames(output, &pipeline->acceptance, format) != FORMAT_NONE;
    }
    return count;
}

bool input_is_taken_whole(const Pipeline *pipeline, Format format) {
    return pipeline && FORMATS[format].has_frames && !pipeline->output[OUTPUT_PAGE].given &&
           pipeline->max_frames != 1 && count_whole_results(pipeline, format) > 0;
}

ProbeDepth input_probe_depth(const Pipeline *pipeline) {
    return pipeline &&
                   (pipeline->keeps_copyright || pipeline_any_output(pipeline, output_keeps_tags))
               ? READ_METADATA
               : READ_PROFILE;
}

bool input_probe(Input *input, const Pipeline *pipeline, Metadata *found, GError **error) {
    const Format format = input->header.format;
    const int32_t page = input_is_taken_whole(pipeline, format) ? ALL_FRAMES
                         : pipeline ? pipeline->output[OUTPUT_PAGE].integer
                                    : 0;
    return codec_probe(format, input->file, page, input_probe_depth(pipeline), &input->header,
                       found, error);
}

static bool choose_frames(Input *input, const Pipeline *pipeline, GError **error) {
    ImageHeader *header = &input->header;
    if (header->frames == 1 || pipeline->output[OUTPUT_PAGE].given)
        return true;
    if (header_is_of_all_frames(header)) {
        if (header->cut_frames > 0 && !header->allows_partial)
            return refuse_damaged(header->format, "cut off before the end of its animation", error);
        const int32_t kept = MIN(header->frames - header->cut_frames,
                                 pipeline->max_frames ? pipeline->max_frames : INT32_MAX);
        input->is_cut_short = kept < header->frames;
        header->total_pixels -= (uint64_t)(header->frames - kept) * header->largest_frame_pixels;
        header->frames = kept;
    }
    return header->sequence == SEQUENCE_ANIMATION || pipeline->is_lenient ||
           count_whole_results(pipeline, header->format) == pipeline_result_count(pipeline) ||
           fail(error, ERROR_NO_SUCH_PAGE,
                "the file has %d pages; choose one, from page=0 to page=%d, or keep them all with "
                "format=tiff or format=npy",
                header->frames, header->frames - 1);
}

static bool choose_channel(ImageHeader *header, const Pipeline *pipeline, GError **error) {
    const Value *channel = &pipeline->output[OUTPUT_CHANNEL];
    const int32_t count = header->bands ? header->bands : header->channels;
    if (channel->given && channel->integer >= count)
        return fail(error, ERROR_NO_SUCH_CHANNEL,
                    "channel is %d, but channels count from 0 and %s last is %d", channel->integer,
                    header->frames > 1 && header->page == 0 ? "the first page's" : "this image's",
                    count - 1);
    if (channel->given)
        header_pick_band(header, channel->integer + 1);
    const bool has_colour = header->channels >= 3;
    return channel->given || header->bands == 0 || pipeline->is_lenient ||
           (has_colour && !pipeline_any_output(pipeline, output_leaves_channels_open)) ||
           fail(error, ERROR_NO_SUCH_CHANNEL,
                "the file has %d channels, and some are neither colour nor alpha; choose one, from "
                "channel=0 to channel=%d%s",
                count, count - 1, has_colour ? ", or take its colour with channels=rgb" : "");
}

static bool only_moves(const Pipeline *pipeline) {
    for (const Call *call = pipeline->calls; call < pipeline->calls + pipeline->call_count;
         call++) {
        if (!call->operation->only_moves || !call->operation->only_moves(call->values))
            return false;
    }
    return true;
}

/* Two indices may have one colour, as the classes of a mask often do. */
static bool can_keep_indices(const Input *input, const Pipeline *pipeline) {
    const ImageHeader *header = &input->header;
    const Profile *profile = input->metadata.profile;
    bool keeps = header->has_palette && header->frames == 1 &&
                 codec_for(header->format)->decodes_indices &&
                 (!profile || profile->kind == PROFILE_SRGB) && only_moves(pipeline);
    for (int32_t index = 0; keeps && index < pipeline_result_count(pipeline); index++) {
        Value output[OUTPUT_KEY_COUNT];
        keeps = only_moves(pipeline_result_output(pipeline, index, output)) &&
                encoding_may_keep_palette(output,
                                          output[OUTPUT_FORMAT].given ? output_named_format(output)
                                                                      : header->format,
                                          header);
    }
    return keeps;
}

static void keep_indices(Input *input) {
    g_autofree Palette *palette = g_new(Palette, 1);
    if (!codec_for(input->header.format)->read_palette(input->file, palette))
        return;
    input->palette = g_steal_pointer(&palette);
    input->header.as_indices = true;
    input->header.channels = 1;
}

/* Floats are converted only where they are a picture, which a step can convert. */
static bool keeps_samples(const Pipeline *pipeline, const ImageHeader *header,
                          const Profile *profile) {
    if (pipeline && pipeline->output[OUTPUT_COLORSPACE].keyword == CHOICE_KEEP)
        return true;
    return header->type == SAMPLE_F32 && profile && profile->kind != PROFILE_SRGB &&
           !(pipeline && profile->kind == PROFILE_MATRIX &&
             count_clipping_results(pipeline, header->format) == pipeline_result_count(pipeline));
}

static void take_metadata(Input *input, const Pipeline *pipeline, Metadata *found) {
    const ImageHeader *header = &input->header;
    InputMetadata *metadata = &input->metadata;
    /* A channel alone is data, and no colour. */
    if (pipeline && pipeline->output[OUTPUT_CHANNEL].given)
        g_clear_pointer(&found->profile, g_bytes_unref);
    const bool keeps_tags = pipeline && pipeline_any_output(pipeline, output_keeps_tags);
    const bool keeps_copyright = pipeline && pipeline->keeps_copyright;
    g_autoptr(Profile) profile = profile_find(found->profile, colour_model(header->channels));
    const bool keeps_colour = keeps_samples(pipeline, header, profile);
    const bool is_srgb = !keeps_colour || !profile || profile->kind == PROFILE_SRGB;
    if (profile && keeps_colour)
        metadata->kept.profile = g_steal_pointer(&found->profile);
    else
        metadata->profile = g_steal_pointer(&profile);
    const Codec *codec = codec_for(header->format);
    if ((keeps_tags || keeps_copyright) && codec->gather_xmp)
        codec->gather_xmp(input->file, keeps_tags, &found->xmp);
    if (keeps_tags) {
        metadata->kept.exif = g_steal_pointer(&found->exif);
        metadata->kept.xmp = g_steal_pointer(&found->xmp);
        metadata_drop_stale(&metadata->kept, is_srgb);
    } else if (keeps_copyright) {
        metadata->rights.exif = exif_only_copyright(encoded_part(found->exif));
        metadata->rights.xmp = credits_only_rights(encoded_part(found->xmp));
    }
}

bool input_interpret(Input *input, const Pipeline *pipeline, Metadata *found, GError **error) {
    input->header.allows_partial = pipeline && pipeline->output[OUTPUT_PARTIAL].boolean;
    if (pipeline && (!choose_frames(input, pipeline, error) ||
                     !choose_channel(&input->header, pipeline, error)))
        return false;
    take_metadata(input, pipeline, found);
    if (pipeline && can_keep_indices(input, pipeline))
        keep_indices(input);
    return true;
}

bool input_probe_second(Input *input, const Pipeline *pipeline, GError **error) {
    ImageHeader *header = &input->header;
    g_auto(Metadata) found = {0};
    if (!input_probe(input, NULL, &found, error))
        return false;
    if (header->frames > 1)
        return fail(error, ERROR_NO_SUCH_PAGE, "it has %d frames or pages; send one of them",
                    header->frames);
    if ((header->bands > 0 || input_shares_channel(input, pipeline)) &&
        !choose_channel(header, pipeline, error))
        return false;
    const bool converts = !pipeline->output[OUTPUT_CHANNEL].given && header->type != SAMPLE_F32 &&
                          pipeline->output[OUTPUT_COLORSPACE].keyword != CHOICE_KEEP;
    if (converts)
        input->metadata.profile = profile_find(found.profile, colour_model(header->channels));
    return true;
}

bool input_shares_channel(const Input *input, const Pipeline *pipeline) {
    return pipeline->output[OUTPUT_CHANNEL].given && (!input->name || input->header.channels >= 3);
}

Profile *input_cpu_profile(const Input *input) {
    Profile *profile = input->metadata.profile;
    return profile && profile->kind == PROFILE_TABLES ? profile : NULL;
}

void input_clear(Input *input) {
    g_clear_pointer(&input->palette, g_free);
    if (input->borrows_metadata)
        return;
    InputMetadata *metadata = &input->metadata;
    g_clear_pointer(&metadata->profile, profile_unref);
    metadata_clear(&metadata->kept);
    metadata_clear(&metadata->rights);
}
