#include "tests/bench/npp_routes.h"

#include <glib.h>

/* NPP takes the three planes as one tall image, which spares it two launches. */
static const NppiSize PACKED = {WIDTH, HEIGHT}, PLANES = {WIDTH, HEIGHT *CHANNELS};
static const NppiPoint ORIGIN = {0, 0};
enum { PACKED_ROW = WIDTH * CHANNELS };

static NppStatus gauss_packed(const Call *call) {
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(
        call->source, PACKED_ROW, PACKED, ORIGIN, call->target, PACKED_ROW, PACKED,
        call->filter->taps, call->weights, NPP_BORDER_REPLICATE, call->context);
}

static NppStatus gauss_planar(const Call *call) {
    return nppiFilterGaussAdvancedBorder_8u_C1R_Ctx(
        call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH, PLANES, call->filter->taps,
        call->weights, NPP_BORDER_REPLICATE, call->context);
}

static NppStatus two_passes_packed(const Call *call) {
    int32_t taps = call->filter->taps;
    NppStatus status = nppiFilterRowBorder32f_8u_C3R_Ctx(
        call->source, PACKED_ROW, PACKED, ORIGIN, call->middle, PACKED_ROW, PACKED, call->weights,
        taps, taps / 2, NPP_BORDER_REPLICATE, call->context);
    return status ? status
                  : nppiFilterColumnBorder32f_8u_C3R_Ctx(
                        call->middle, PACKED_ROW, PACKED, ORIGIN, call->target, PACKED_ROW, PACKED,
                        call->weights, taps, taps / 2, NPP_BORDER_REPLICATE, call->context);
}

static NppStatus two_passes_planar(const Call *call) {
    int32_t taps = call->filter->taps;
    NppStatus status = nppiFilterRowBorder32f_8u_C1R_Ctx(
        call->source, WIDTH, PLANES, ORIGIN, call->middle, WIDTH, PLANES, call->weights, taps,
        taps / 2, NPP_BORDER_REPLICATE, call->context);
    return status ? status
                  : nppiFilterColumnBorder32f_8u_C1R_Ctx(
                        call->middle, WIDTH, PLANES, ORIGIN, call->target, WIDTH, PLANES,
                        call->weights, taps, taps / 2, NPP_BORDER_REPLICATE, call->context);
}

static NppiSize mask(const Call *call) {
    return (NppiSize){call->filter->taps, call->filter->taps};
}

static NppiPoint anchor(const Call *call) {
    return (NppiPoint){call->filter->taps / 2, call->filter->taps / 2};
}

static NppStatus real_packed(const Call *call) {
    return nppiFilterBorder32f_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN, call->target,
                                          PACKED_ROW, PACKED, call->weights, mask(call),
                                          anchor(call), NPP_BORDER_REPLICATE, call->context);
}

static NppStatus real_planar(const Call *call) {
    return nppiFilterBorder32f_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH,
                                          PLANES, call->weights, mask(call), anchor(call),
                                          NPP_BORDER_REPLICATE, call->context);
}

static NppStatus integer_packed(const Call *call) {
    return nppiFilterBorder_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN, call->target,
                                       PACKED_ROW, PACKED, call->integer_weights, mask(call),
                                       anchor(call), INTEGER_SCALE, NPP_BORDER_REPLICATE,
                                       call->context);
}

static NppStatus integer_planar(const Call *call) {
    return nppiFilterBorder_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH,
                                       PLANES, call->integer_weights, mask(call), anchor(call),
                                       INTEGER_SCALE, NPP_BORDER_REPLICATE, call->context);
}

static NppiRect all_of(NppiSize size) {
    return (NppiRect){0, 0, size.width, size.height};
}

static NppStatus resize_packed(const Call *call) {
    const NppiSize resized = {RESIZED_WIDTH, RESIZED_HEIGHT};
    return nppiResize_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, all_of(PACKED), call->target,
                                 PACKED_ROW, resized, all_of(resized), NPPI_INTER_LANCZOS,
                                 call->context);
}

static NppStatus resize_planar(const Call *call) {
    const NppiSize resized = {RESIZED_WIDTH, RESIZED_HEIGHT * CHANNELS};
    return nppiResize_8u_C1R_Ctx(call->source, WIDTH, PLANES, all_of(PLANES), call->target, WIDTH,
                                 resized, all_of(resized), NPPI_INTER_LANCZOS, call->context);
}

/* Routes with no border get only the pixels whose whole window is inside, which favours them. */
static NppiSize inside(const Call *call, NppiSize size) {
    return (NppiSize){size.width - call->filter->taps + 1, size.height - call->filter->taps + 1};
}

static const Npp8u *first_inside(const Call *call, int row_bytes, int pixel_bytes) {
    return call->source + (ptrdiff_t)anchor(call).x * (row_bytes + pixel_bytes);
}

/* It grows, since NPP wants a copy of each pixel's window for large masks. */
static Npp8u *median_scratch(Npp32u bytes) {
    static void *scratch;
    static Npp32u capacity;
    if (bytes >= capacity) {
        cudaFree(scratch);
        capacity = bytes + 1;
        if (cudaMalloc(&scratch, capacity))
            g_error("no device memory for NPP's median");
    }
    return scratch;
}

static NppStatus median_packed(const Call *call) {
    const NppiSize size = inside(call, PACKED);
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_8u_C3R_Ctx(size, mask(call), &bytes, call->context);
    return nppiFilterMedian_8u_C3R_Ctx(first_inside(call, PACKED_ROW, CHANNELS), PACKED_ROW,
                                       call->target, PACKED_ROW, size, mask(call), anchor(call),
                                       median_scratch(bytes), call->context);
}

static NppStatus median_planar(const Call *call) {
    const NppiSize size = inside(call, PLANES);
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_8u_C1R_Ctx(size, mask(call), &bytes, call->context);
    return nppiFilterMedian_8u_C1R_Ctx(first_inside(call, WIDTH, 1), WIDTH, call->target, WIDTH,
                                       size, mask(call), anchor(call), median_scratch(bytes),
                                       call->context);
}

static NppStatus dilate_packed(const Call *call) {
    if (call->filter->taps == 3)
        return nppiDilate3x3Border_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN,
                                              call->target, PACKED_ROW, PACKED,
                                              NPP_BORDER_REPLICATE, call->context);
    return nppiDilateBorder_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN, call->target,
                                       PACKED_ROW, PACKED, call->ones, mask(call), anchor(call),
                                       NPP_BORDER_REPLICATE, call->context);
}

static NppStatus dilate_planar(const Call *call) {
    if (call->filter->taps == 3)
        return nppiDilate3x3Border_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target,
                                              WIDTH, PLANES, NPP_BORDER_REPLICATE, call->context);
    return nppiDilateBorder_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH,
                                       PLANES, call->ones, mask(call), anchor(call),
                                       NPP_BORDER_REPLICATE, call->context);
}

static NppStatus maximum_packed(const Call *call) {
    return nppiFilterMaxBorder_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN, call->target,
                                          PACKED_ROW, PACKED, mask(call), anchor(call),
                                          NPP_BORDER_REPLICATE, call->context);
}

static NppStatus maximum_planar(const Call *call) {
    return nppiFilterMaxBorder_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH,
                                          PLANES, mask(call), anchor(call), NPP_BORDER_REPLICATE,
                                          call->context);
}

/* Packed only, since the colour distance needs all channels. */
static NppStatus bilateral_packed(const Call *call) {
    const int radius = call->filter->taps / 2;
    return nppiFilterBilateralGaussBorder_8u_C3R_Ctx(
        call->source, PACKED_ROW, PACKED, ORIGIN, call->target, PACKED_ROW, PACKED, radius, 1,
        SIGMA_COLOUR * SIGMA_COLOUR, (float)(radius * radius) / 4, NPP_BORDER_REPLICATE,
        call->context);
}

const Route ROUTES[] = {
    {"Gauss, packed", FILTER_GAUSSIAN, gauss_packed},
    {"Gauss, planar", FILTER_GAUSSIAN, gauss_planar},
    {"row and column, packed", FILTER_GAUSSIAN, two_passes_packed},
    {"row and column, planar", FILTER_GAUSSIAN, two_passes_planar},
    {"real, packed", FILTER_CONVOLUTION, real_packed},
    {"real, planar", FILTER_CONVOLUTION, real_planar},
    {"integer, packed", FILTER_CONVOLUTION, integer_packed},
    {"integer, planar", FILTER_CONVOLUTION, integer_planar},
    {"Lanczos, packed", FILTER_RESIZE, resize_packed},
    {"Lanczos, planar", FILTER_RESIZE, resize_planar},
    {"median, packed", FILTER_MEDIAN, median_packed},
    {"median, planar", FILTER_MEDIAN, median_planar},
    {"dilate, packed", FILTER_DILATE, dilate_packed},
    {"dilate, planar", FILTER_DILATE, dilate_planar},
    {"maximum, packed", FILTER_DILATE, maximum_packed},
    {"maximum, planar", FILTER_DILATE, maximum_planar},
    {"bilateral, packed", FILTER_BILATERAL, bilateral_packed},
    {NULL},
};
