// Joins the segments into the file, a warp for each. The first pass finds how a segment's bits fall
// into bytes, and counts those with their stuffing; the second writes them. Each block adds up all
// that comes before it, which costs less than a launch for a prefix sum would.
#include "kernels/jpeg_encode/passes.cuh"
#include "kernels/jpeg_encode/stuffing.h"

namespace jpeg_encode {
namespace {

constexpr int THREADS = JOINED_SEGMENTS * WARP;
constexpr int ROUND_BYTES = WARP * sizeof(uint32_t);

// The sum of the values before this warp's segment. A warp's share of it fits 32 bits.
__device__ uint64_t sum_before(const uint32_t *values, uint32_t unit, uint32_t segment_count) {
    __shared__ uint32_t shares[JOINED_SEGMENTS];
    const uint32_t first = unit * JOINED_SEGMENTS, neighbour = first + lane_index();
    const uint32_t in_block =
        lane_index() < warp_index() && neighbour < segment_count ? __ldg(values + neighbour) : 0;
    uint32_t share = 0;
    for (uint32_t index = threadIdx.x; index < first / 4; index += THREADS) {
        const uint4 four = __ldg(reinterpret_cast<const uint4 *>(values) + index);
        share += four.x + four.y + four.z + four.w;
    }
    share = warp_sum(share);
    if (lane_index() == 0)
        shares[warp_index()] = share;
    __syncthreads();
    share = lane_index() < JOINED_SEGMENTS ? shares[lane_index()] : 0;
    return (uint64_t(warp_sum(share >> 16)) << 16) + warp_sum((share & 0xffff) + in_block);
}

__global__ void __launch_bounds__(THREADS) measure_segments(Batch batch) {
    const Unit unit = find_unit(batch);
    const Scratch scratch = scratch_of(&unit.step);
    const uint32_t count = unit.step.jpeg_encoding.segment_count;
    const uint32_t segment = unit.index * JOINED_SEGMENTS + warp_index();
    const uint32_t skip = -sum_before(scratch.bits, unit.index, count) % 8;
    if (segment >= count)
        return;
    const SegmentReader reader = open_segment(&unit.step, segment, skip);
    uint32_t stuffing = reader.bytes;
    if (reader.is_whole) {
        uint32_t found = 0;
        for (uint32_t offset = 4 * lane_index(); offset < reader.bytes; offset += ROUND_BYTES)
            found += count_stuffing(read_four(&reader, offset));
        stuffing = warp_sum(found);
    }
    if (lane_index() == 0) {
        scratch.skips[segment] = skip;
        scratch.bytes[segment] = reader.bytes + stuffing;
    }
}

__device__ void write_segment(const SegmentReader &reader, uint8_t *target) {
    for (uint32_t first = 0; first < reader.bytes; first += ROUND_BYTES) {
        const uint32_t offset = first + 4 * lane_index(), four = read_four(&reader, offset);
        const uint32_t own = count_stuffing(four);
        const uint32_t so_far = __any_sync(WHOLE_WARP, own) ? running_sum(own) : 0;
        write_four(&reader, offset, four, target + so_far - own);
        target += __shfl_sync(WHOLE_WARP, so_far, WARP - 1);
    }
}

__device__ uint32_t longest_segment(const uint32_t *bits, uint32_t count) {
    __shared__ uint32_t longest;
    if (threadIdx.x == 0)
        longest = 0;
    __syncthreads();
    uint32_t own = 0;
    for (uint32_t index = threadIdx.x; index < count; index += THREADS)
        own = max(own, __ldg(bits + index));
    atomicMax(&longest, own);
    __syncthreads();
    return longest;
}

__global__ void __launch_bounds__(THREADS) write_segments(Batch batch) {
    const Unit unit = find_unit(batch);
    const Step &step = unit.step;
    const Scratch scratch = scratch_of(&step);
    const EncodingTables *tables = final_tables(&step);
    const size_t capacity = stream_capacity(&step.target);
    const uint32_t count = step.jpeg_encoding.segment_count, header_bytes = tables->header_bytes;
    const uint32_t segment = unit.index * JOINED_SEGMENTS + warp_index();
    const uint64_t start = header_bytes + sum_before(scratch.bytes, unit.index, count);
    const bool is_last_unit = (unit.index + 1) * JOINED_SEGMENTS >= count;
    const uint32_t longest = is_last_unit ? longest_segment(scratch.bits, count) : 0;
    if (unit.index == 0 && header_bytes <= capacity) {
        for (uint32_t position = threadIdx.x; position < header_bytes; position += THREADS)
            file_start(&step)[position] = header_byte(&step, tables, position);
    }
    if (segment >= count)
        return;
    const SegmentReader reader = open_segment(&step, segment, scratch.skips[segment]);
    const uint64_t end = start + scratch.bytes[segment];
    if (reader.is_whole && end <= capacity)
        write_segment(reader, file_start(&step) + start);
    if (segment == count - 1 && lane_index() == 0)
        finish_stream(&step, end, longest);
}

} // namespace

const Kernel MEASURE = {"jpeg measure", reinterpret_cast<const void *>(measure_segments), THREADS,
                        nullptr};
const Kernel WRITE = {"jpeg write", reinterpret_cast<const void *>(write_segments), THREADS,
                      nullptr};

} // namespace jpeg_encode
