// The decoder's passes, in order. docs/jpeg-decoding.md explains them.
#include "kernels/jpeg_decode/coefficients.h"
#include "kernels/jpeg_decode/passes.cuh"
#include "kernels/primitives.h"

namespace jpeg_decode {
namespace {

enum {
    SURVEYING,
    UNSTUFFING,
    SYNCHRONISING,
    REPAIRING,
    RECORDING,
    SUMMING_DC,
    TO_PLANES,
    TO_COLOUR
};
constexpr int REDUCED = 2; // added to the last two

float strip_work(const Step *step, const Decoder &decoder, int32_t block_size, float per_sample) {
    constexpr float PER_STRIP = 300, PER_BYTE = 0.4f;
    const float block_bytes = float(step->source.width) / (decoder.mcu_count * decoder.mcu_blocks);
    return PER_STRIP + STRIP_BLOCKS * (PER_BYTE * fminf(block_bytes, BLOCK_END) +
                                       per_sample * block_size * block_size);
}

void describe_entropy(const Decoder &decoder, StepWork *work) {
    constexpr float PER_CHUNK = 1000, PER_GROUP = 20000, PER_STRETCH = 1500;
    constexpr float PER_UNSETTLED_GROUP = 200000; // every round, with four others beside it
    add_pass(work, SURVEYING, decoder.chunk_count + table_shares(&decoder) / CHUNK_PIECES,
             PER_CHUNK);
    add_pass(work, UNSTUFFING, decoder.chunk_count, 2 * PER_CHUNK);
    add_bounded_pass(work, SYNCHRONISING, decoder.group_count, PER_GROUP, PER_UNSETTLED_GROUP);
    for (int pass = 0; pass < decoder.repairing_passes; pass++)
        add_bounded_pass(work, REPAIRING, decoder.group_count, PER_GROUP / 8, PER_UNSETTLED_GROUP);
    add_pass(work, RECORDING, decoder.group_count, PER_GROUP / 4);
    add_pass(work, SUMMING_DC, decoder.stretch_count, PER_STRETCH);
}

void describe(const Step *step, StepWork *work) {
    constexpr float PER_SAMPLE = 0.1f, PER_PIXEL = 0.2f;
    Decoder decoder;
    decoder_plan(step, &decoder);
    work->scratch_bytes = decoder.scratch_bytes;
    if (!step->jpeg_decoding.is_stored)
        describe_entropy(decoder, work);

    const bool in_colour = decoder.component_count > 1;
    const Component &luma = decoder.components[0], &plain = decoder.components[in_colour];
    add_pass(work, TO_PLANES + (plain.block_size < 8 ? REDUCED : 0),
             plain.strips * (in_colour ? 2 : 1),
             strip_work(step, decoder, plain.block_size, PER_SAMPLE));
    if (in_colour)
        add_pass(work, TO_COLOUR + (luma.block_size < 8 ? REDUCED : 0), luma.strips,
                 strip_work(step, decoder, luma.block_size, PER_PIXEL));
}

size_t pack_decoder(const Step *step, uint8_t *packed) {
    if (Decoder *decoder = reinterpret_cast<Decoder *>(packed)) {
        decoder_plan(step, decoder);
        decoder->tables = *static_cast<const JpegDecodingTables *>(step->table);
    }
    return sizeof(Decoder);
}

} // namespace
} // namespace jpeg_decode

using namespace jpeg_decode;

const CudaPrimitive CUDA_JPEG_DECODE = {describe,
                                        pack_decoder,
                                        {&SURVEY, &UNSTUFF, &SYNCHRONISE, &REPAIR, &RECORD, &SUM_DC,
                                         &PLANES, &COLOUR, &REDUCED_PLANES, &REDUCED_COLOUR}};
