// The passes of JPEG encoding: three, after three more for optimised Huffman tables.
#include "kernels/jpeg_encode/passes.cuh"
#include "kernels/primitives.h"

namespace jpeg_encode {
namespace {

enum {
    CODE_INDEX = 0,
    COUNT_INDEX = CODE_INDEX + ENCODING_SAMPLING_COUNT,
    PREPARE_INDEX = COUNT_INDEX + ENCODING_SAMPLING_COUNT,
    FIT_INDEX,
    MEASURE_INDEX,
    WRITE_INDEX,
};

void describe(const Step *step, StepWork *work) {
    const JpegEncoding &encoding = step->jpeg_encoding;
    const uint32_t segments = encoding.segment_count;
    // The capacity follows the quality, and is all that the host knows of the amount to code.
    const float bytes = float(encoding.slot_words * sizeof(uint32_t)) / ENCODING_SLOT_SLACK;
    const float coding = 2000 + bytes / 4;
    if (encoding.optimize) {
        add_pass(work, PREPARE_INDEX, 1, 1000);
        add_pass(work, COUNT_INDEX + encoding.sampling, segments, coding);
        add_pass(work, FIT_INDEX, 1, 100000);
    }
    add_pass(work, CODE_INDEX + encoding.sampling, segments, coding);
    const float summing = 1500 + segments / 16.0f;
    const int32_t units = divide_up(segments, JOINED_SEGMENTS);
    add_pass(work, MEASURE_INDEX, units, summing + JOINED_SEGMENTS * bytes / 24);
    add_pass(work, WRITE_INDEX, units, summing + JOINED_SEGMENTS * bytes / 8);
    work->scratch_bytes = scratch_bytes(&encoding);
}

} // namespace
} // namespace jpeg_encode

using namespace jpeg_encode;

const CudaPrimitive CUDA_JPEG_ENCODE = {describe,
                                        nullptr,
                                        {&CODE[0], &CODE[1], &CODE[2], &CODE[3], &COUNT[0],
                                         &COUNT[1], &COUNT[2], &COUNT[3], &PREPARE, &FIT, &MEASURE,
                                         &WRITE}};
