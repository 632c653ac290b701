// Lays a mark over a picture. A tile that misses the mark, as most do, is a plain copy. In the
// others a thread takes four neighbouring pixels through all the planes, row after row.
#include "kernels/primitives.h"
#include "kernels/samples.cuh"

namespace {

constexpr int WARPS = 8, THREADS = WARPS * WARP, PIXELS = 4;
constexpr int TILE_WIDTH = WARP * PIXELS, TILE_HEIGHT = 32;

__device__ void copy_tile(const Image &source, const Image &target, TilePosition tile) {
    constexpr int LANES_ACROSS = THREADS / TILE_HEIGHT, SWEEP_BYTES = LANES_ACROSS * sizeof(uint4);
    const int y = tile.y + threadIdx.x / LANES_ACROSS;
    const int start = tile.x * bytes_of_type(source.type);
    const int end = min(tile.x + TILE_WIDTH, source.width) * bytes_of_type(source.type);
    if (y >= source.height)
        return;
#pragma unroll 1
    for (int byte = start + threadIdx.x % LANES_ACROSS * sizeof(uint4); byte < end;
         byte += SWEEP_BYTES) {
        uint4 chunks[IMAGE_MAX_CHANNELS];
#pragma unroll
        for (int plane = 0; plane < IMAGE_MAX_CHANNELS && plane < source.channels; plane++)
            chunks[plane] =
                __ldg(reinterpret_cast<const uint4 *>(image_row(&source, plane, y) + byte));
#pragma unroll
        for (int plane = 0; plane < IMAGE_MAX_CHANNELS && plane < source.channels; plane++)
            *reinterpret_cast<uint4 *>(image_row(&target, plane, y) + byte) = chunks[plane];
    }
}

// Something for each of a thread's pixels. Samples have 16 bits.
struct Four {
    uint32_t values[PIXELS];
};

template <typename Function>
__device__ Four each(Function function) {
    return {{uint32_t(function(0)), uint32_t(function(1)), uint32_t(function(2)),
             uint32_t(function(3))}};
}

__device__ Four widened(const Image &image, const Four &samples) {
    const uint32_t factor = image.type == SAMPLE_U8 ? map_widen(1) : 1;
    return each([&](int pixel) { return samples.values[pixel] * factor; });
}

__device__ Four read_under(const Image &source, int plane, int x, int y) {
    const uint4 samples = load_four(image_row(&source, plane, y), x, bytes_of_type(source.type));
    return widened(source, {{samples.x, samples.y, samples.z, samples.w}});
}

template <typename Sample>
__device__ Four gather(const uint8_t *row, const Four &columns) {
    const Sample *samples = reinterpret_cast<const Sample *>(row);
    return each([&](int pixel) { return __ldg(samples + columns.values[pixel]); });
}

__device__ Four read_over(const Image &mark, int plane, const Four &columns, int y) {
    const uint8_t *row = image_row(&mark, plane, y);
    return widened(mark, mark.type == SAMPLE_U8 ? gather<uint8_t>(row, columns)
                                                : gather<uint16_t>(row, columns));
}

__device__ void write_mixed(const Image &target, int plane, int x, int y, const Four &under,
                            const Four &over, const Four &shares) {
    Four mixed = each([&](int pixel) {
        return blend_mix(under.values[pixel], over.values[pixel], shares.values[pixel]);
    });
    if (target.type == SAMPLE_U8)
        mixed = each([&](int pixel) { return map_narrow(mixed.values[pixel]); });
    store_four(image_row(&target, plane, y), x, bytes_of_type(target.type),
               {mixed.values[0], mixed.values[1], mixed.values[2], mixed.values[3]});
}

// `positions` are the mark's, for the columns from `x` on. A gap reads the mark's edge, at no
// strength.
__device__ void blend_four(const Image &source, const Image &mark, const Image &target,
                           const Blend &blend, const Four &positions, int x, int y) {
    const Four opaque = each([](int) { return UINT16_MAX; });
    const Four columns =
        each([&](int pixel) { return min(positions.values[pixel], mark.width - 1); });
    const int position = blend_position(&blend.y, y), row = min(position, mark.height - 1);
    const Four mark_alpha =
        blend_has_alpha(&blend, &mark) ? read_over(mark, mark.channels - 1, columns, row) : opaque;
    Four shares = each([&](int pixel) {
        const bool covered = row == position && columns.values[pixel] == positions.values[pixel];
        return blend_cover(mark_alpha.values[pixel], covered ? blend.strength : 0);
    });
    const int colours = source.channels - image_has_alpha(&source);
    if (image_has_alpha(&source)) {
        const Four alpha = read_under(source, colours, x, y);
        write_mixed(target, colours, x, y, alpha, opaque, shares);
        shares = each([&](int pixel) {
            return blend_colour_share(shares.values[pixel], alpha.values[pixel]);
        });
    }
#pragma unroll 1
    for (int plane = 0; plane < colours; plane++) {
        const Four over = blend.is_mask
                              ? each([&](int) { return map_widen(blend.colour[plane]); })
                              : read_over(mark, blend_mark_plane(&mark, plane), columns, row);
        write_mixed(target, plane, x, y, read_under(source, plane, x, y), over, shares);
    }
}

__global__ void __launch_bounds__(THREADS, 4) blend_tiles(SliceBatch batch) {
    const Unit unit = find_unit(batch);
    const Image source = unit.step.source, mark = unit.step.operand, target = unit.step.target;
    const Blend blend = unit.step.blend;
    const TilePosition tile = locate_tile(unit.index, target, TILE_WIDTH, TILE_HEIGHT);
    if (!blend_meets(&blend.y, mark.height, tile.y, TILE_HEIGHT) ||
        !blend_meets(&blend.x, mark.width, tile.x, TILE_WIDTH))
        return copy_tile(source, target, tile);
    const int x = tile.x + PIXELS * lane_index(), end = min(tile.y + TILE_HEIGHT, target.height);
    if (x >= target.width)
        return;
    const Four positions = each([&](int pixel) { return blend_position(&blend.x, x + pixel); });
#pragma unroll 1
    for (int y = tile.y + warp_index(); y < end; y += WARPS)
        blend_four(source, mark, target, blend, positions, x, y);
}

void describe(const Step *step, StepWork *work) {
    const Image &target = step->target;
    const float copying = 2 * TILE_WIDTH * TILE_HEIGHT * target.channels *
                          bytes_of_type(target.type) / BYTES_PER_CYCLE;
    const float blending = 1000 + 700 * target.channels + 4000 * image_has_alpha(&target);
    const float busy = blend_busy_share(&step->blend.x, step->operand.width, TILE_WIDTH) *
                       blend_busy_share(&step->blend.y, step->operand.height, TILE_HEIGHT);
    add_bounded_pass(work, 0, count_tiles(target, TILE_WIDTH, TILE_HEIGHT) / target.channels,
                     copying + blending * busy, copying + blending);
}

const CudaKernel KERNEL = {"blend", reinterpret_cast<const void *>(blend_tiles), THREADS, nullptr};

} // namespace

const CudaPrimitive CUDA_BLEND = {describe, nullptr, {&KERNEL}};
