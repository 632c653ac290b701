// Joins the segments into the file, a warp for each. The first pass finds how a segment's bits fall
// into bytes, and counts those with their stuffing; the second writes them. Each block adds up all
// that comes before it, which costs less than a launch for a prefix sum would.
#include "kernels/jpeg_encode/file.h"
#include "kernels/jpeg_encode/passes.cuh"

namespace jpeg_encode {
namespace {

constexpr int WARPS = ENCODING_GROUP_SEGMENTS, THREADS = JOINING_THREADS;

struct SumsBefore {
    uint64_t group, segment;
};

// Of the values from `from` up to the group, and up to this warp's segment. A warp's share of them
// fits 32 bits.
__device__ SumsBefore sum_before(const uint32_t *values, uint32_t from, const Group &group) {
    __shared__ uint32_t shares[WARPS];
    const uint32_t neighbour = group.first + lane_index();
    const uint32_t in_group =
        lane_index() < warp_index() && neighbour < group.scan_end ? __ldg(values + neighbour) : 0;
    uint32_t share = warp_sum(sum_share(values, from, group.first, threadIdx.x));
    if (lane_index() == 0)
        shares[warp_index()] = share;
    __syncthreads();
    share = lane_index() < WARPS ? shares[lane_index()] : 0;
    const uint64_t before = (uint64_t(warp_sum(share >> 16)) << 16) + warp_sum(share & 0xffff);
    return {before, before + warp_sum(in_group)};
}

__global__ void __launch_bounds__(THREADS) measure_segments(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Step &step = unit.step;
    const Scratch scratch = scratch_of(&step);
    const Group group = find_group(&step, unit.index);
    const uint32_t segment = group.first + warp_index();
    const uint32_t bits_before = sum_before(scratch.bits, group.scan_start, group).segment;
    if (segment >= group.scan_end)
        return;
    const uint32_t seam = find_seam(&step, segment, group.scan_end, bits_before);
    const SegmentReader reader = open_segment(&step, segment, seam);
    uint32_t stuffing = reader.bytes;
    if (reader.fits_slot) {
        uint32_t found = 0;
#pragma unroll 1
        for (uint32_t offset = 16 * lane_index(); offset < reader.bytes; offset += PIECE_BYTES)
            found += count_stuffing(read_sixteen(&reader, offset));
        stuffing = warp_sum(found);
    }
    if (lane_index() == 0) {
        scratch.seams[segment] = seam;
        scratch.bytes[segment] = header_bytes(&step, &group, segment) + reader.bytes + stuffing;
    }
}

__device__ void write_segment(const SegmentReader &reader, uint8_t *file, uint32_t position) {
    __shared__ Piece pieces[WARPS];
    Piece &piece = pieces[warp_index()];
    const uint32_t offset = 16 * lane_index();
#pragma unroll 1
    for (uint32_t first = 0; first < reader.bytes; first += PIECE_BYTES) {
        const FourWords sixteen = read_sixteen(&reader, first + offset);
        const uint32_t own = count_stuffing(sixteen), so_far = running_sum(own);
        const uint32_t start = position % 16;
        const uint32_t bytes =
            least(PIECE_BYTES, reader.bytes - first) + __shfl_sync(WHOLE_WARP, so_far, WARP - 1);
#pragma unroll 1
        for (uint32_t vector = lane_index(); 16 * vector < start + bytes; vector += WARP)
            piece.vectors[vector] = {};
        __syncwarp();
        if (first + offset < reader.bytes)
            stuff_sixteen(&piece, start + offset + so_far - own, sixteen);
        __syncwarp();
        copy_piece(&piece, start, start + bytes,
                   reinterpret_cast<FourWords *>(file) + position / 16, lane_index());
        __syncwarp();
        position += bytes;
    }
}

__device__ uint32_t longest_segment(const uint32_t *bits, uint32_t count) {
    __shared__ uint32_t longest;
    if (threadIdx.x == 0)
        longest = 0;
    __syncthreads();
    uint32_t own = 0;
#pragma unroll 2
    for (uint32_t index = threadIdx.x; index < count; index += THREADS)
        own = max(own, __ldg(bits + index));
    atomicMax(&longest, own);
    __syncthreads();
    return longest;
}

__global__ void __launch_bounds__(THREADS) write_segments(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Step &step = unit.step;
    const Scratch scratch = scratch_of(&step);
    const Group group = find_group(&step, unit.index);
    const uint32_t count = step.jpeg_encoding.parts[CUT_SEGMENTS];
    const uint32_t segment = group.first + warp_index();
    const SumsBefore starts = sum_before(scratch.bytes, 0, group);
    const bool is_last_unit = unit.index + 1 == step.jpeg_encoding.parts[CUT_GROUPS];
    const uint32_t longest = is_last_unit ? longest_segment(scratch.bits, count) : 0;
    write_header(&step, &group, starts.group, threadIdx.x);
    if (segment >= group.scan_end)
        return;
    const SegmentReader reader = open_segment(&step, segment, scratch.seams[segment]);
    const uint64_t end = starts.segment + scratch.bytes[segment];
    if (reader.fits_slot && end <= stream_capacity(&step.target))
        write_segment(reader, file_start(&step),
                      starts.segment + header_bytes(&step, &group, segment));
    if (segment == count - 1 && lane_index() == 0)
        finish_stream(&step, end, longest);
}

} // namespace

const CudaKernel MEASURE = KERNEL("jpeg measure", measure_segments, THREADS);
const CudaKernel WRITE = KERNEL("jpeg write", write_segments, THREADS);

} // namespace jpeg_encode
