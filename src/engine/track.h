/* One result of a job of many frames, as it grows. */
#pragma once

#include "codec/differ.h"
#include "engine/job.h"

/* Starts zeroed. */
typedef struct {
    PlanResult first;             /* as the first frame had it, but its views mean nothing here */
    EncodeOptions later_encoding; /* without the metadata */
    Palette input_palette;
    Differ differ;
    Muxing muxing; /* of a result that holds only the first frame too */
} Track;

/* Takes in one result of a frame's finished part. */
bool track_add_frame(Track *track, const Job *part, int32_t index, GError **error);
/* Whether the differ has a frame waiting, other than the one that it needs to look ahead to. */
bool track_has_patch(const Track *track, bool has_ended);
/* With what the differ's last patch is to be encoded. */
const EncodeOptions *track_patch_encoding(const Track *track);
/* If so, the result must be made again, without one. */
bool track_outgrows_palette(const Track *track, const Job *patch);
bool track_add_still(Track *track, GBytes *still, const Placement *placement, GError **error);
/* The result's body is the caller's. */
bool track_finish(Track *track, JobResult *result, GError **error);
void track_clear(Track *track);
