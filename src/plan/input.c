#include "plan/input.h"

#include "codec/metadata/credits.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"
#include "pipeline/parsed.h"

static bool keeps_any_tag(const Pipeline *pipeline) {
    return pipeline->keeps_copyright || pipeline_any_output(pipeline, output_keeps_tags);
}

bool input_probe(Input *input, const Pipeline *pipeline, Metadata *found, GError **error) {
    const Value *page = pipeline ? &pipeline->output[OUTPUT_PAGE] : NULL;
    return codec_probe(input->header.format, input->file, page && page->given ? page->integer : 0,
                       pipeline && keeps_any_tag(pipeline) ? READ_METADATA : READ_PROFILE,
                       &input->header, found, error);
}

bool input_interpret(Input *input, const Pipeline *pipeline, Metadata *found, GError **error) {
    const ImageHeader *header = &input->header;
    InputMetadata *metadata = &input->metadata;
    if (pipeline && header->needs_page && !pipeline->output[OUTPUT_PAGE].given)
        return fail(error, ERROR_NO_SUCH_PAGE,
                    "the file has %d pages; choose one, from page=0 to page=%d", header->frames,
                    header->frames - 1);
    input->header.allows_partial = pipeline && pipeline->output[OUTPUT_PARTIAL].boolean;
    const bool keeps_tags = pipeline && pipeline_any_output(pipeline, output_keeps_tags);
    const bool keeps_colour =
        pipeline && pipeline->output[OUTPUT_COLORSPACE].keyword == CHOICE_KEEP;
    const bool keeps_copyright = pipeline && pipeline->keeps_copyright;
    g_autoptr(Profile) profile = profile_find(found->profile, colour_model(header->channels));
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
    return true;
}

void input_clear(Input *input) {
    InputMetadata *metadata = &input->metadata;
    g_clear_pointer(&metadata->profile, profile_unref);
    metadata_clear(&metadata->kept);
    metadata_clear(&metadata->rights);
}
