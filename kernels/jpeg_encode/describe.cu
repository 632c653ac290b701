// The passes of JPEG encoding.
#include "kernels/jpeg_encode/passes.cuh"
#include "kernels/jpeg_encode/runs.h"
#include "kernels/primitives.h"

namespace jpeg_encode {
namespace {

enum {
    CODE_INDEX = 0,
    COUNT_INDEX = CODE_INDEX + ENCODING_SAMPLING_COUNT,
    LEVELS_INDEX = COUNT_INDEX + ENCODING_SAMPLING_COUNT,
    PREPARE_INDEX = LEVELS_INDEX + ENCODING_SAMPLING_COUNT,
    SURVEY_INDEX,
    LINK_INDEX,
    RUNS_INDEX,
    FIT_INDEX,
    CODE_SCANS_INDEX,
    MEASURE_INDEX,
    WRITE_INDEX,
};

// Blocks that have correction bits but no symbols make these passes far slower than usual.
void describe_runs(const JpegEncoding &encoding, StepWork *work) {
    const uint32_t tiles = encoding.parts[CUT_TILES];
    const uint32_t longest = encoding.sizes[SCAN_OF_LUMA].parts[CUT_TILES];
    const float following = 50000, linking_a_tile = 2000;
    add_bounded_pass(work, SURVEY_INDEX, tiles, 1000, TILE_THREAD_BLOCKS * following);
    assert(work->pass_count == FIRST_LINK_PASS);
    for (uint32_t first = 0; first < longest; first += LINKED_TILES) {
        const float worst = 5000 + linking_a_tile * least(longest - first, LINKED_TILES);
        add_bounded_pass(work, LINK_INDEX, encoding.scan_count, 1000, worst);
    }
    add_bounded_pass(work, RUNS_INDEX, tiles, 1500, following);
}

void describe(const Step *step, StepWork *work) {
    const JpegEncoding &encoding = step->jpeg_encoding;
    const uint32_t segments = encoding.parts[CUT_SEGMENTS], sources = encoding.source_segments;
    // The capacity follows the quality, and is all that the host knows of the amount to code.
    const float bytes =
        float(encoding.slot_words * sizeof(uint32_t)) / encoding_slot_slack(&encoding);
    const float transforming = 2000 + bytes * segments / sources / 4;
    if (encoding.optimize) {
        add_pass(work, PREPARE_INDEX, encoding.scan_count, 1000);
        add_pass(work, (encoding.progressive ? LEVELS_INDEX : COUNT_INDEX) + encoding.sampling,
                 sources, transforming);
        if (encoding.progressive)
            describe_runs(encoding, work);
        add_pass(work, FIT_INDEX, encoding.scan_count, 100000);
    }
    if (encoding.progressive)
        add_pass(work, CODE_SCANS_INDEX, segments, 1000 + bytes);
    else
        add_pass(work, CODE_INDEX + encoding.sampling, segments, transforming);
    const float summing = 1500 + segments / 16.0f, group_bytes = ENCODING_GROUP_SEGMENTS * bytes;
    add_pass(work, MEASURE_INDEX, encoding.parts[CUT_GROUPS], summing + group_bytes / 24);
    add_pass(work, WRITE_INDEX, encoding.parts[CUT_GROUPS], summing + group_bytes / 8);
    work->scratch_bytes = scratch_layout(&encoding).end;
}

} // namespace
} // namespace jpeg_encode

using namespace jpeg_encode;

const CudaPrimitive CUDA_JPEG_ENCODE = {
    describe, nullptr, {&CODE[0],   &CODE[1],   &CODE[2],    &CODE[3],   &COUNT[0],
                        &COUNT[1],  &COUNT[2],  &COUNT[3],   &LEVELS[0], &LEVELS[1],
                        &LEVELS[2], &LEVELS[3], &PREPARE,    &SURVEY,    &LINK,
                        &RUNS,      &FIT,       &CODE_SCANS, &MEASURE,   &WRITE}};
