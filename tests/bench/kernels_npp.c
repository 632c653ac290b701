/* Times NPP. */
#include "tests/bench/npp_routes.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { IMAGE_BYTES = WIDTH * HEIGHT * CHANNELS };

static NppStatus copy(const Call *call) {
    return cudaMemcpyAsync(call->target, call->source, IMAGE_BYTES, cudaMemcpyDeviceToDevice, NULL)
               ? NPP_ERROR
               : NPP_SUCCESS;
}

static void *upload(const void *host, size_t bytes) {
    void *device = NULL;
    if (bytes > 0 &&
        (cudaMalloc(&device, bytes) || cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)))
        g_error("no device memory for NPP");
    return device;
}

/* Sources, targets and one image between passes, all noise, with room for floats. */
static Npp8u *image(int index) {
    static Npp8u *images[2 * ROTATION + 1];
    if (!images[0]) {
        g_autofree uint32_t *noise = g_new(uint32_t, IMAGE_BYTES);
        for (size_t word = 0; word < IMAGE_BYTES; word++)
            noise[word] = g_random_int();
        for (size_t each = 0; each < G_N_ELEMENTS(images); each++)
            images[each] = upload(noise, IMAGE_BYTES * sizeof *noise);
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

static Npp8u *upload_mask(const Filter *filter) {
    const int32_t side = filter->taps, radius = side / 2;
    g_autofree Npp8u *mask = g_malloc((size_t)side * (size_t)side);
    for (int32_t index = 0; index < side * side; index++) {
        const int32_t x = index % side - radius, y = index / side - radius;
        mask[index] = filter->kind != FILTER_DISC || x * x + y * y <= radius * radius;
    }
    return upload(mask, (size_t)side * (size_t)side);
}

PeerTime time_npp(const Filter *filter) {
    size_t count =
        (size_t)filter->taps * (filter->kind == FILTER_GAUSSIAN ? 1 : (size_t)filter->taps);
    g_autofree Npp32s *integers = g_new0(Npp32s, count);
    for (size_t index = 0; filter->weights && index < count; index++)
        integers[index] = (Npp32s)lroundf(filter->weights[index] * INTEGER_SCALE);
    Npp32f *weights = filter->weights ? upload(filter->weights, count * sizeof *weights) : NULL;
    Npp32s *integer_weights = upload(integers, count * sizeof *integers);
    Npp8u *mask = upload_mask(filter);
    Call call = {filter, weights, integer_weights, mask, .context = default_stream()};

    PeerTime best = {INFINITY, "no route"};
    for (const Route *route = ROUTES; route->name; route++) {
        double time = route->kind == filter->kind && route->on_floats == filter->on_floats
                          ? time_route(route->run, call)
                          : INFINITY;
        if (time < best.microseconds)
            best = (PeerTime){time, route->name};
    }
    cudaFree(mask);
    cudaFree(weights);
    cudaFree(integer_weights);
    return best;
}
