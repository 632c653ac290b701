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
static Npp8u *scratch_of(Npp32u bytes) {
    static void *scratch;
    static Npp32u capacity;
    if (bytes >= capacity) {
        cudaFree(scratch);
        capacity = bytes + 1;
        if (cudaMalloc(&scratch, capacity))
            g_error("no device memory for NPP");
    }
    return scratch;
}

static NppStatus median_packed(const Call *call) {
    const NppiSize size = inside(call, PACKED);
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_8u_C3R_Ctx(size, mask(call), &bytes, call->context);
    return nppiFilterMedian_8u_C3R_Ctx(first_inside(call, PACKED_ROW, CHANNELS), PACKED_ROW,
                                       call->target, PACKED_ROW, size, mask(call), anchor(call),
                                       scratch_of(bytes), call->context);
}

static NppStatus median_planar(const Call *call) {
    const NppiSize size = inside(call, PLANES);
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_8u_C1R_Ctx(size, mask(call), &bytes, call->context);
    return nppiFilterMedian_8u_C1R_Ctx(first_inside(call, WIDTH, 1), WIDTH, call->target, WIDTH,
                                       size, mask(call), anchor(call), scratch_of(bytes),
                                       call->context);
}

static NppStatus dilate_packed(const Call *call) {
    if (call->filter->taps == 3)
        return nppiDilate3x3Border_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN,
                                              call->target, PACKED_ROW, PACKED,
                                              NPP_BORDER_REPLICATE, call->context);
    return nppiDilateBorder_8u_C3R_Ctx(call->source, PACKED_ROW, PACKED, ORIGIN, call->target,
                                       PACKED_ROW, PACKED, call->mask, mask(call), anchor(call),
                                       NPP_BORDER_REPLICATE, call->context);
}

static NppStatus dilate_planar(const Call *call) {
    if (call->filter->taps == 3)
        return nppiDilate3x3Border_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target,
                                              WIDTH, PLANES, NPP_BORDER_REPLICATE, call->context);
    return nppiDilateBorder_8u_C1R_Ctx(call->source, WIDTH, PLANES, ORIGIN, call->target, WIDTH,
                                       PLANES, call->mask, mask(call), anchor(call),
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

static NppStatus perspective_packed(const Call *call) {
    static const double MATRIX[3][3] = {{1.03, 0.04, -99}, {-0.03, 1.06, 3}, {2e-6, 3e-6, 1}};
    return nppiWarpPerspective_8u_C3R_Ctx(call->source, PACKED, PACKED_ROW, all_of(PACKED),
                                          call->target, PACKED_ROW, all_of(PACKED), MATRIX,
                                          NPPI_INTER_LINEAR, call->context);
}

static NppStatus canny(const Call *call) {
    int bytes = 0;
    nppiFilterCannyBorderGetBufferSize(PACKED, &bytes);
    return nppiFilterCannyBorder_8u_C1R_Ctx(call->source, WIDTH, PACKED, ORIGIN, call->target,
                                            WIDTH, PACKED, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3,
                                            CANNY_LOW, CANNY_HIGH, nppiNormL2, NPP_BORDER_REPLICATE,
                                            scratch_of((Npp32u)bytes), call->context);
}

static NppStatus local_threshold(const Call *call) {
    return nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx(
        call->source, WIDTH, PACKED, ORIGIN, call->target, WIDTH, PACKED, mask(call), 10, UINT8_MAX,
        0, NPP_BORDER_REPLICATE, call->context);
}

enum { FLOAT_ROW = WIDTH * sizeof(Npp32f) };

static NppStatus gauss_floats(const Call *call) {
    return nppiFilterGaussAdvancedBorder_32f_C1R_Ctx(
        (Npp32f *)call->source, FLOAT_ROW, PLANES, ORIGIN, (Npp32f *)call->target, FLOAT_ROW,
        PLANES, call->filter->taps, call->weights, NPP_BORDER_REPLICATE, call->context);
}

static NppStatus two_passes_floats(const Call *call) {
    int32_t taps = call->filter->taps;
    NppStatus status = nppiFilterRowBorder_32f_C1R_Ctx(
        (Npp32f *)call->source, FLOAT_ROW, PLANES, ORIGIN, (Npp32f *)call->middle, FLOAT_ROW,
        PLANES, call->weights, taps, taps / 2, NPP_BORDER_REPLICATE, call->context);
    return status ? status
                  : nppiFilterColumnBorder_32f_C1R_Ctx((Npp32f *)call->middle, FLOAT_ROW, PLANES,
                                                       ORIGIN, (Npp32f *)call->target, FLOAT_ROW,
                                                       PLANES, call->weights, taps, taps / 2,
                                                       NPP_BORDER_REPLICATE, call->context);
}

static NppStatus convolve_floats(const Call *call) {
    return nppiFilterBorder_32f_C1R_Ctx(
        (Npp32f *)call->source, FLOAT_ROW, PLANES, ORIGIN, (Npp32f *)call->target, FLOAT_ROW,
        PLANES, call->weights, mask(call), anchor(call), NPP_BORDER_REPLICATE, call->context);
}

static NppStatus resize_floats(const Call *call) {
    const NppiSize resized = {RESIZED_WIDTH, RESIZED_HEIGHT * CHANNELS};
    return nppiResize_32f_C1R_Ctx((Npp32f *)call->source, FLOAT_ROW, PLANES, all_of(PLANES),
                                  (Npp32f *)call->target, FLOAT_ROW, resized, all_of(resized),
                                  NPPI_INTER_LANCZOS, call->context);
}

static NppStatus median_floats(const Call *call) {
    const NppiSize size = inside(call, PLANES);
    Npp32u bytes = 0;
    nppiFilterMedianGetBufferSize_32f_C1R_Ctx(size, mask(call), &bytes, call->context);
    return nppiFilterMedian_32f_C1R_Ctx(
        (const Npp32f *)first_inside(call, FLOAT_ROW, sizeof(Npp32f)), FLOAT_ROW,
        (Npp32f *)call->target, FLOAT_ROW, size, mask(call), anchor(call), scratch_of(bytes),
        call->context);
}

static NppStatus dilate_floats(const Call *call) {
    return nppiDilateBorder_32f_C1R_Ctx(
        (Npp32f *)call->source, FLOAT_ROW, PLANES, ORIGIN, (Npp32f *)call->target, FLOAT_ROW,
        PLANES, call->mask, mask(call), anchor(call), NPP_BORDER_REPLICATE, call->context);
}

const Route ROUTES[] = {
    {"Gauss, packed", FILTER_GAUSSIAN, gauss_packed, false},
    {"Gauss, planar", FILTER_GAUSSIAN, gauss_planar, false},
    {"row and column, packed", FILTER_GAUSSIAN, two_passes_packed, false},
    {"row and column, planar", FILTER_GAUSSIAN, two_passes_planar, false},
    {"real, packed", FILTER_CONVOLUTION, real_packed, false},
    {"real, planar", FILTER_CONVOLUTION, real_planar, false},
    {"integer, packed", FILTER_CONVOLUTION, integer_packed, false},
    {"integer, planar", FILTER_CONVOLUTION, integer_planar, false},
    {"Lanczos, packed", FILTER_RESIZE, resize_packed, false},
    {"Lanczos, planar", FILTER_RESIZE, resize_planar, false},
    {"median, packed", FILTER_MEDIAN, median_packed, false},
    {"median, planar", FILTER_MEDIAN, median_planar, false},
    {"dilate, packed", FILTER_DILATE, dilate_packed, false},
    {"dilate, planar", FILTER_DILATE, dilate_planar, false},
    {"maximum, packed", FILTER_DILATE, maximum_packed, false},
    {"maximum, planar", FILTER_DILATE, maximum_planar, false},
    {"bilateral, packed", FILTER_BILATERAL, bilateral_packed, false},
    {"dilate, packed", FILTER_DISC, dilate_packed, false},
    {"dilate, planar", FILTER_DISC, dilate_planar, false},
    {"perspective, packed", FILTER_PERSPECTIVE, perspective_packed, false},
    {"Canny", FILTER_CANNY, canny, false},
    {"adaptive box", FILTER_LOCAL_THRESHOLD, local_threshold, false},
    {"Gauss, planar", FILTER_GAUSSIAN, gauss_floats, true},
    {"row and column, planar", FILTER_GAUSSIAN, two_passes_floats, true},
    {"real, planar", FILTER_CONVOLUTION, convolve_floats, true},
    {"Lanczos, planar", FILTER_RESIZE, resize_floats, true},
    {"median, planar", FILTER_MEDIAN, median_floats, true},
    {"dilate, planar", FILTER_DILATE, dilate_floats, true},
    {NULL},
};
