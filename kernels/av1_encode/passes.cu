// AV1 encoding in eight passes, two of which are serial. docs/avif-encoding.md explains them, and
// the headers hold their logic. This file is built with -fmad=false, so that the CPU's model of it
// gives the same bytes.
#include "kernels/av1_encode/alpha.h"
#include "kernels/av1_encode/coder.h"
#include "kernels/av1_encode/convert.h"
#include "kernels/av1_encode/join.h"
#include "kernels/av1_encode/search.h"
#include "kernels/primitives.h"

namespace {

// As many as the shared memory of the smallest multiprocessor holds.
constexpr int RESIDENT_SEARCHERS = (64 << 10) / sizeof(Searcher),
              RESIDENT_CODERS = (64 << 10) / sizeof(CodingRoom);
// And that of the largest, whose registers should then suffice.
constexpr int MOST_SEARCHERS = 10;

__global__ void __launch_bounds__(AV1_CONVERTING_THREADS) prepare(SliceBatch batch) {
    av1_prepare_frame(&find_unit(batch).step, threadIdx.x);
}

__global__ void __launch_bounds__(AV1_CONVERTING_THREADS) convert(SliceBatch batch) {
    __shared__ Converter room;
    const Unit unit = find_unit(batch);
    convert_superblock(&unit.step, unit.index, &room);
}

__global__ void __launch_bounds__(AV1_SEARCH_THREADS, MOST_SEARCHERS) partition(SliceBatch batch) {
    __shared__ Searcher room;
    const Unit unit = find_unit(batch);
    partition_region(&unit.step, unit.index, &room);
}

__global__ void __launch_bounds__(AV1_SEARCH_THREADS, MOST_SEARCHERS) search(SliceBatch batch) {
    __shared__ Searcher room;
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    end_turn(batch, unit, search_superblock_rows(&unit.step, unit.index, turn, &room));
}

__global__ void __launch_bounds__(SUPERBLOCK_PATCHES) alpha(SliceBatch batch) {
    __shared__ AlphaRoom room;
    const Unit unit = find_unit(batch);
    search_alpha(&unit.step, unit.index, &room);
}

__global__ void __launch_bounds__(AV1_SPELLING_THREADS) spell(SliceBatch batch) {
    __shared__ SpellingRoom room;
    const Unit unit = find_unit(batch);
    spell_superblock(&unit.step, unit.index, &room);
}

__global__ void __launch_bounds__(AV1_CODING_THREADS) code(SliceBatch batch) {
    __shared__ CodingRoom room;
    const TurnClock turn = turn_start(batch.turn_cycles);
    const Unit unit = find_unit(batch);
    end_turn(batch, unit, encode_tile(&unit.step, unit.index, turn, &room));
}

__global__ void __launch_bounds__(JOINING_THREADS) join(SliceBatch batch) {
    __shared__ JoiningRoom room;
    const Unit unit = find_unit(batch);
    join_tiles(&unit.step, unit.index, &room);
}

#define KERNEL(name, threads)                                                                      \
    { "av1 " #name, reinterpret_cast<const void *>(name), threads, nullptr }

const CudaKernel PREPARE = KERNEL(prepare, AV1_CONVERTING_THREADS),
                 CONVERT = KERNEL(convert, AV1_CONVERTING_THREADS);
const CudaKernel PARTITION = KERNEL(partition, AV1_SEARCH_THREADS),
                 SEARCH = KERNEL(search, AV1_SEARCH_THREADS);
const CudaKernel SPELL = KERNEL(spell, AV1_SPELLING_THREADS),
                 CODE = KERNEL(code, AV1_CODING_THREADS);
const CudaKernel ALPHA = KERNEL(alpha, SUPERBLOCK_PATCHES), JOIN = KERNEL(join, JOINING_THREADS);
enum {
    PREPARE_INDEX,
    CONVERT_INDEX,
    ALPHA_INDEX,
    PARTITION_INDEX,
    SEARCH_INDEX,
    SPELL_INDEX,
    CODE_INDEX,
    JOIN_INDEX
};

// Noise at the best quality has a level in every place.
void describe(const Step *step, StepWork *work) {
    const Av1Encoding &encoding = step->av1_encoding;
    const size_t superblocks = superblock_count(&encoding);
    const float samples = float(plane_start(&encoding, encoding.planes)) / superblocks;
    add_pass(work, PREPARE_INDEX, 1, 5000);
    add_pass(work, CONVERT_INDEX, superblocks, 6000 * encoding.frames);
    if (encoding.frames > 1)
        add_bounded_pass(work, ALPHA_INDEX, superblocks, 20000, 40000);
    add_bounded_pass(work, PARTITION_INDEX, superblocks * SUPERBLOCK_REGIONS, 15000 + 3 * samples,
                     15000 + 8 * samples);
    add_serial_pass(work, SEARCH_INDEX, SERIAL_AV1_SEARCH, av1_search_units(&encoding),
                    RESIDENT_SEARCHERS, 40 * samples * superblocks);
    add_bounded_pass(work, SPELL_INDEX, encoding.frames * superblocks, 3 * samples, 30 * samples);
    add_serial_pass(work, CODE_INDEX, SERIAL_AV1_CODING,
                    encoding.frames * av1_tile_count(&encoding), RESIDENT_CODERS,
                    4 * samples * superblocks);
    add_bounded_pass(work, JOIN_INDEX, joining_units(step), 2000, 8000);
    work->scratch_bytes = av1_offsets(step).end;
}

} // namespace

const CudaPrimitive CUDA_AV1_ENCODE = {
    describe, nullptr, {&PREPARE, &CONVERT, &ALPHA, &PARTITION, &SEARCH, &SPELL, &CODE, &JOIN}};
