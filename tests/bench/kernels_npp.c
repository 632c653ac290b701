#include "tests/bench/kernels.h"

#include <glib.h>
#include <math.h>
#include <npp.h>
#include <stdbool.h>

enum { IMAGE_BYTES = WIDTH * HEIGHT * CHANNELS };

typedef struct {
    const Filter *filter;
    const Npp32f *weights;
    const Npp32s *integer_weights;
    Npp8u *source, *middle, *target;
    NppStreamContext context;
} Call;

typedef struct {
    const char *name;
    FilterKind kind;
    NppStatus (*run)(const Call *call);
} Route;

/* NPP takes the three planes as one tall image, which spares it two launches. */
static const NppiSize PACKED = {WIDTH, HEIGHT}, PLANES = {WIDTH, HEIGHT *CHANNELS};
static const NppiPoint ORIGIN = {0, 0};
enum { PACKED_ROW = WIDTH * CHANNELS, INTEGER_SCALE = 1 << 16 };

static NppStatus copy(const Call *call) {
    return cudaMemcpyAsync(call->target, call->source, IMAGE_BYTES, cudaMemcpyDeviceToDevice, NULL)
               ? NPP_ERROR
               : NPP_SUCCESS;
}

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

static const Route ROUTES[] = {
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
};

static void *upload(const void *host, size_t bytes) {
    void *device = NULL;
    if (bytes > 0 &&
        (cudaMalloc(&device, bytes) || cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)))
        g_error("no device memory for NPP");
    return device;
}

/* Sources, targets and one image between passes, all noise. */
static Npp8u *image(int index) {
    static Npp8u *images[2 * ROTATION + 1];
    if (!images[0]) {
        g_autofree uint32_t *noise = g_malloc(IMAGE_BYTES);
        for (size_t word = 0; word < IMAGE_BYTES / sizeof *noise; word++)
            noise[word] = g_random_int();
        for (size_t each = 0; each < G_N_ELEMENTS(images); each++)
            images[each] = upload(noise, IMAGE_BYTES);
    }
    return images[index];
}

static NppStreamContext default_stream(void) {
    struct cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    return (NppStreamContext){.nMultiProcessorCount = card.multiProcessorCount,
                              .nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor,
                              .nMaxThreadsPerBlock = card.maxThreadsPerBlock,
                              .nSharedMemPerBlock = card.sharedMemPerBlock,
                              .nCudaDevAttrComputeCapabilityMajor = card.major,
                              .nCudaDevAttrComputeCapabilityMinor = card.minor};
}

static double time_route(NppStatus (*run)(const Call *), Call call) {
    cudaEvent_t marks[REPEATS + 1];
    for (int index = 0; index <= REPEATS; index++)
        cudaEventCreate(&marks[index]);
    bool refused = false;
    call.middle = image(2 * ROTATION);
    for (int index = 0; index <= REPEATS; index++) {
        call.source = image(index % ROTATION);
        call.target = image(ROTATION + index % ROTATION);
        refused |= run(&call) != NPP_SUCCESS;
        cudaEventRecord(marks[index], NULL);
    }
    if (cudaDeviceSynchronize())
        g_error("NPP left the device in error");
    double times[REPEATS];
    for (int index = 0; index < REPEATS; index++) {
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, marks[index], marks[index + 1]);
        times[index] = 1000 * milliseconds;
    }
    for (int index = 0; index <= REPEATS; index++)
        cudaEventDestroy(marks[index]);
    return refused ? INFINITY : median_of(times, REPEATS);
}

double time_plain_copy(void) {
    return time_route(copy, (Call){0});
}

PeerTime time_npp(const Filter *filter) {
    size_t count =
        (size_t)filter->taps * (filter->kind == FILTER_GAUSSIAN ? 1 : (size_t)filter->taps);
    g_autofree Npp32s *integers = g_new(Npp32s, count);
    for (size_t index = 0; index < count; index++)
        integers[index] = (Npp32s)lroundf(filter->weights[index] * INTEGER_SCALE);
    Npp32f *weights = upload(filter->weights, count * sizeof *weights);
    Npp32s *integer_weights = upload(integers, count * sizeof *integers);
    Call call = {filter, weights, integer_weights, .context = default_stream()};

    PeerTime best = {INFINITY, "no route"};
    for (const Route *route = ROUTES; route < ROUTES + G_N_ELEMENTS(ROUTES); route++) {
        double time = route->kind == filter->kind ? time_route(route->run, call) : INFINITY;
        if (time < best.microseconds)
            best = (PeerTime){time, route->name};
    }
    cudaFree(weights);
    cudaFree(integer_weights);
    return best;
}
