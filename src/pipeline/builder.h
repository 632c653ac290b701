/* A pipeline from typed parts, for the URLs of other servers. */
#pragma once

#include "ops/operation.h"
#include "pipeline/pipeline.h"
#include "pipeline/size_limit.h"

typedef struct {
    const Pipeline *defaults; /* gives the other output keys */
    Operation *operation;     /* it has no arguments, and is taken with its `free` */
    /* May be NULL. Its operations follow, and its output keys win over all here but the format,
     * the quality and the limit. */
    const Pipeline *sequel;
    Format format;
    int32_t quality;
    Subsampling subsampling; /* unless the defaults have one for this format alone */
    int32_t colours;         /* of a PNG, unless the defaults say otherwise; 0 for no palette */
    int32_t max_frames;      /* at least 1; later ones are dropped */
    SizeLimit limit;
    bool keeps_tags, keeps_profile;
    bool keeps_copyright; /* the rights and the authors, even without the other tags */
} PipelineParts;

/* What the output keys give for this format; 0 if they give none. */
int32_t pipeline_given_quality(const Pipeline *pipeline, Format format);
/* FORMAT_NONE if they give none, or "auto". */
Format pipeline_given_format(const Pipeline *pipeline);
/* Refuses a pipeline that cannot be a sequel. */
bool pipeline_check_sequel(const Pipeline *pipeline, GError **error);

Pipeline *pipeline_build(const PipelineParts *parts);
/* From the JSON form, with the built-in operations. It reads one frame, and as much of a file as
 * other servers do. */
Pipeline *pipeline_build_from_json(const json_t *form, GError **error);
