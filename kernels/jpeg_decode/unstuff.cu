// Turns the file's bytes into one plain run of bits. The survey counts what each chunk keeps, and
// its spare units make the Huffman tables; unstuffing then knows where each chunk's bytes go.
#include "kernels/jpeg_decode/coefficients.h"
#include "kernels/jpeg_decode/passes.cuh"
#include "kernels/jpeg_decode/stuffing.h"

namespace jpeg_decode {
namespace {

constexpr int THREADS = CHUNK_PIECES;

struct Chunk {
    ScanData scan;
    uint32_t index;

    __device__ uint32_t piece_start() const {
        return index * CHUNK_BYTES + threadIdx.x * PIECE_BYTES;
    }
};

template <bool HasScript>
__device__ Chunk find_chunk(const Unit &unit) {
    if (!HasScript)
        return {only_scan(decoder_of(unit), &unit.step.source), unit.index};
    const ScanPlan *scan = progression_of(unit)->scans;
    uint32_t index = unit.index;
    for (; index >= scan->chunk_count; scan++)
        index -= scan->chunk_count;
    return {scan->data, index};
}

// Empties the pieces after the one that ends the scan, and returns whether one does.
__device__ bool drop_after_end(Piece &piece) {
    if (!__syncthreads_or(piece.ends_scan))
        return false;
    if (sum_over_block<THREADS>(uint32_t(piece.ends_scan)).before > 0) {
        piece.kept = piece.restarts = 0;
        piece.ends_scan = false;
    }
    return true;
}

// Kept bytes in the low half, and restarts in the high.
__device__ Sums<uint32_t> count_pieces(const Piece &piece) {
    return sum_over_block<THREADS>(count_ones(piece.kept) | count_ones(piece.restarts) << 16);
}

template <bool HasScript>
__global__ void __launch_bounds__(THREADS) survey(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Decoder *decoder = decoder_of(unit);
    if (unit.index >= decoder->chunk_count) {
        const uint32_t share = (unit.index - decoder->chunk_count) * THREADS + threadIdx.x;
        if (HasScript)
            prepare_progression(progression_of(unit), share);
        else
            make_tables(decoder, share);
        if (share == 0)
            *decoder->status = {};
        return;
    }
    const Chunk chunk = find_chunk<HasScript>(unit);
    Piece piece = read_piece(&chunk.scan, chunk.piece_start());
    const bool ends_scan = drop_after_end(piece);
    const uint32_t total = count_pieces(piece).total;
    if (threadIdx.x == 0)
        chunk.scan.chunks[chunk.index] = {uint16_t(total), uint16_t(total >> 16), ends_scan};
}

// `staged` holds the bytes from `first` to `end`, placed as in the words that they go to. The words
// at both ends are shared with other chunks.
__device__ void write_chunk(const uint32_t *staged, uint32_t first, uint32_t end, uint32_t *words) {
    for (uint32_t word = (first + 3) / 4 + threadIdx.x; word < end / 4; word += THREADS)
        words[word] = staged[word];
    const uint32_t place = threadIdx.x < 4 ? threadIdx.x : (end & ~3u) + threadIdx.x - 4;
    if (threadIdx.x < 8 && place >= first && place < end)
        reinterpret_cast<uint8_t *>(words)[swapped_place(place)] =
            reinterpret_cast<const uint8_t *>(staged)[swapped_place(place)];
}

template <bool HasScript>
__global__ void __launch_bounds__(THREADS) unstuff(SliceBatch batch) {
    __shared__ uint32_t staged[CHUNK_BYTES / 4 + 1];
    const Unit unit = find_unit(batch);
    const Chunk chunk = find_chunk<HasScript>(unit);
    const ScanData &scan = chunk.scan;
    uint64_t earlier = 0;
    bool has_ended = false;
    for (uint32_t other = threadIdx.x; other < chunk.index; other += THREADS) {
        const ChunkSummary summary = scan.chunks[other];
        earlier += summary.kept_bytes | uint64_t(summary.restarts) << 32;
        has_ended |= summary.ends_scan;
    }
    Piece piece = read_piece(&scan, chunk.piece_start());
    if (__syncthreads_or(has_ended))
        return;
    earlier = sum_over_block<THREADS>(earlier).total;
    drop_after_end(piece);
    const Sums<uint32_t> counts = count_pieces(piece);

    const uint32_t place = uint32_t(earlier), in_chunk = counts.before & 0xffff;
    write_kept_bytes(&piece, reinterpret_cast<uint8_t *>(staged), place % 4 + in_chunk);
    if (piece.restarts || piece.ends_scan)
        report(unit, end_intervals(&scan, &piece, scan.bytes + chunk.piece_start(),
                                   place + in_chunk, (earlier >> 32) + (counts.before >> 16)));
    __syncthreads();
    write_chunk(staged, place % 4, place % 4 + (counts.total & 0xffff), scan.words + place / 4);
}

} // namespace

const CudaKernel SURVEY = {"jpeg_survey", reinterpret_cast<const void *>(survey<false>), THREADS,
                           nullptr};
const CudaKernel UNSTUFF = {"jpeg_unstuff", reinterpret_cast<const void *>(unstuff<false>), THREADS,
                            nullptr};
const CudaKernel SURVEY_SCANS = {"jpeg_survey_scans", reinterpret_cast<const void *>(survey<true>),
                                 THREADS, nullptr};
const CudaKernel UNSTUFF_SCANS = {"jpeg_unstuff_scans",
                                  reinterpret_cast<const void *>(unstuff<true>), THREADS, nullptr};

} // namespace jpeg_decode
