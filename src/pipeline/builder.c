#include "pipeline/builder.h"

#include "base/suggest.h"
#include "pipeline/parsed.h"

static Value keyword(int32_t index) {
    return (Value){.given = true, .keyword = index};
}

static Value integer(int32_t number) {
    return (Value){.given = true, .keyword = NO_KEYWORD, .integer = number};
}

int32_t pipeline_given_quality(const Pipeline *pipeline, Format format) {
    return output_value(pipeline->output, format, OUTPUT_QUALITY)->integer;
}

Pipeline *pipeline_build(const PipelineParts *parts) {
    Pipeline *pipeline = pipeline_new(NULL);
    Value *output = memcpy(pipeline->output, parts->defaults->output, sizeof pipeline->output);
    output[OUTPUT_FORMAT] =
        keyword(find_word(OUTPUT_KEYS.items[OUTPUT_FORMAT].keywords, FORMATS[parts->format].name));
    output[output_key_for(parts->format, OUTPUT_QUALITY)] = integer(parts->quality);
    output[OUTPUT_SUBSAMPLING] = keyword((int32_t)parts->subsampling);
    output[OUTPUT_METADATA] = keyword(parts->keeps_tags ? CHOICE_KEEP : 0);
    if (!parts->keeps_tags)
        output[OUTPUT_DPI] = integer(0);
    output[OUTPUT_COLORSPACE] = keyword(parts->keeps_profile ? CHOICE_KEEP : 0);
    if (parts->colours > 0 && !output_value(output, FORMAT_PNG, OUTPUT_PALETTE)->given &&
        !output_value(output, FORMAT_PNG, OUTPUT_COLORS)->given)
        output[output_key_for(FORMAT_PNG, OUTPUT_COLORS)] = integer(parts->colours);
    output[OUTPUT_PAGE] = (Value){0};
    pipeline->is_lenient = true;
    pipeline->max_frames = parts->max_frames;
    output[OUTPUT_PARTIAL] = (Value){.given = true, .keyword = NO_KEYWORD, .boolean = true};
    output[OUTPUT_MAX_BYTES] = integer((int32_t)MIN(parts->limit.bytes, INT32_MAX));
    pipeline->shrink = parts->limit.shrink;
    pipeline->keeps_copyright = parts->keeps_copyright;
    pipeline->adopted = parts->operation;
    pipeline->calls[pipeline->call_count++] = (Call){.operation = parts->operation};
    return pipeline;
}
