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
    SURVEYING_SCANS,
    UNSTUFFING_SCANS,
    WALKING_SCANS,
    TO_PLANES,
    TO_COLOUR
};
constexpr int REDUCED = 2, GATHERING = 4; // added to the last two
constexpr float PER_CHUNK = 1000;

float strip_work(const Step *step, const Decoder &decoder, int32_t block_size, float per_sample) {
    constexpr float PER_STRIP = 300, PER_BYTE = 0.4f;
    const float block_bytes = float(step->source.width) / (decoder.mcu_count * decoder.mcu_blocks);
    return PER_STRIP + STRIP_BLOCKS * (PER_BYTE * fminf(block_bytes, BLOCK_END) +
                                       per_sample * block_size * block_size);
}

void describe_entropy(const Decoder &decoder, StepWork *work) {
    constexpr float PER_GROUP = 20000, PER_STRETCH = 1500;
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

void describe_scans(const Step *step, const Progression &progression, StepWork *work) {
    constexpr float PER_BYTE = 12, PER_BLOCK = 40;
    constexpr int RESIDENT_WALKERS = 8;
    const Decoder &decoder = progression.decoder;
    add_pass(work, SURVEYING_SCANS,
             decoder.chunk_count + progression_shares(&progression) / CHUNK_PIECES, PER_CHUNK);
    add_pass(work, UNSTUFFING_SCANS, decoder.chunk_count, 2 * PER_CHUNK);
    add_serial_pass(work, WALKING_SCANS, SERIAL_JPEG_WALK, progression.scan_count, RESIDENT_WALKERS,
                    PER_BYTE * step->source.width +
                        PER_BLOCK * decoder.mcu_count * decoder.mcu_blocks);
}

// Each sweep is one over all coefficients of a block, which a script makes for each low bit.
void describe_pixels(const Step *step, const Decoder &decoder, int sweeps, StepWork *work) {
    constexpr float PER_SAMPLE = 0.1f, PER_PIXEL = 0.2f, PER_FULL_SWEEP = 8000;
    const int kind = sweeps > 0 ? GATHERING : 0;
    const bool in_colour = decoder.component_count > 1;
    const Component &luma = decoder.components[0], &plain = decoder.components[in_colour];
    add_bounded_pass(work, TO_PLANES + kind + (plain.block_size < 8 ? REDUCED : 0),
                     plain.strips * (in_colour ? 2 : 1),
                     strip_work(step, decoder, plain.block_size, PER_SAMPLE),
                     sweeps * PER_FULL_SWEEP);
    if (in_colour)
        add_bounded_pass(work, TO_COLOUR + kind + (luma.block_size < 8 ? REDUCED : 0), luma.strips,
                         strip_work(step, decoder, luma.block_size, PER_PIXEL),
                         sweeps * PER_FULL_SWEEP);
    work->scratch_bytes = decoder.scratch_bytes;
}

void describe(const Step *step, StepWork *work) {
    if (step->jpeg_decoding.has_script) {
        Progression progression;
        progression_plan(step, &progression);
        describe_scans(step, progression, work);
        describe_pixels(step, progression.decoder, 1 + JPEG_MAX_LOW_BIT, work);
    } else {
        Decoder decoder;
        decoder_plan(step, &decoder);
        describe_entropy(decoder, work);
        describe_pixels(step, decoder, 0, work);
    }
}

size_t pack_decoder(const Step *step, uint8_t *packed) {
    if (step->jpeg_decoding.has_script) {
        if (packed)
            progression_plan(step, reinterpret_cast<Progression *>(packed));
        return progression_bytes(static_cast<const JpegScript *>(step->table)->code_count);
    }
    if (Decoder *decoder = reinterpret_cast<Decoder *>(packed)) {
        decoder_plan(step, decoder);
        decoder->tables = *static_cast<const JpegDecodingTables *>(step->table);
    }
    return sizeof(Decoder);
}

} // namespace
} // namespace jpeg_decode

using namespace jpeg_decode;

const CudaPrimitive CUDA_JPEG_DECODE = {
    describe,
    pack_decoder,
    {&SURVEY, &UNSTUFF, &SYNCHRONISE, &REPAIR, &RECORD, &SUM_DC, &SURVEY_SCANS, &UNSTUFF_SCANS,
     &WALK_SCANS, &PLANES, &COLOUR, &REDUCED_PLANES, &REDUCED_COLOUR, &GATHER_PLANES,
     &GATHER_COLOUR, &GATHER_REDUCED_PLANES, &GATHER_REDUCED_COLOUR}};
