/* Runs a round on one CUDA stream: stage every descriptor, copy them over, launch, and wait. */
#include "cuda/staging.h"

/* Far beyond any launch budget and any display driver's patience. */
enum { HANG_SECONDS = 30 };

/* Spinning would take a core from HTTP, and CUDA's blocking wait has no deadline. */
enum { SHORTEST_POLL_MICROSECONDS = 10, POLL_BACK_OFF = 16 };

/* A launch, or as much of it as the staging memory held. */
typedef struct {
    Launch *launch;
    const Slice *slices;
    const CudaKernel *kernel; /* NULL for the copy engine */
    SliceBatch batch;
} Command;

typedef struct {
    Queue queue;
    cudaStream_t stream;
    Staging staging;
    int32_t command_count;
    Command commands[ROUND_MAX_LAUNCHES];
    cudaEvent_t marks[ROUND_MAX_LAUNCHES + 1]; /* before, between and after the commands */
} CudaQueue;

static bool create_resources(CudaQueue *queue, bool low_priority, GError **error) {
    int lowest = 0, highest = 0;
    cudaError_t status = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    if (status == cudaSuccess)
        status = cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking,
                                              low_priority ? lowest : highest);
    for (size_t index = 0; status == cudaSuccess && index < G_N_ELEMENTS(queue->marks); index++)
        status = cudaEventCreate(&queue->marks[index]);
    return cuda_check(status, "create a stream", error) && staging_init(&queue->staging, error);
}

Queue *cuda_open_queue(Backend *backend, bool low_priority, GError **error) {
    CudaQueue *queue = g_new0(CudaQueue, 1);
    queue->queue.backend = backend;
    if (cuda_enter((CudaBackend *)backend, error) && create_resources(queue, low_priority, error))
        return &queue->queue;
    cuda_close_queue(&queue->queue);
    return NULL;
}

void cuda_close_queue(Queue *base) {
    CudaQueue *queue = (CudaQueue *)base;
    bool lost = !cuda_enter((CudaBackend *)base->backend, NULL);
    for (size_t index = 0; !lost && index < G_N_ELEMENTS(queue->marks) && queue->marks[index];
         index++)
        cudaEventDestroy(queue->marks[index]);
    if (!lost && queue->stream)
        cudaStreamDestroy(queue->stream);
    staging_clear(&queue->staging, lost);
    g_free(queue);
}

static cudaError_t start_transfers(const CudaQueue *queue, const Command *command) {
    enum cudaMemcpyKind kind = command->slices->step->primitive == PRIMITIVE_UPLOAD
                                   ? cudaMemcpyHostToDevice
                                   : cudaMemcpyDeviceToHost;
    cudaError_t status = cudaSuccess;
    for (int32_t index = 0; status == cudaSuccess && index < command->batch.slice_count; index++) {
        const Slice *slice = &command->slices[index];
        const Step *step = slice->step;
        size_t start = (size_t)slice->first_unit * TRANSFER_UNIT_BYTES;
        size_t bytes = MIN((size_t)slice->unit_count * TRANSFER_UNIT_BYTES,
                           image_bytes(&step->source) - start);
        status = cudaMemcpyAsync(step->target.data + start, step->source.data + start, bytes, kind,
                                 queue->stream);
    }
    return status;
}

static cudaError_t start_kernel(const CudaQueue *queue, Command *command) {
    const CudaKernel *kernel = command->kernel;
    dim3 grid = {0, 1, 1}, block = {kernel->threads, 1, 1};
    size_t shared_bytes = 0;
    for (int32_t index = 0; index < command->batch.slice_count; index++) {
        const Slice *slice = &command->slices[index];
        size_t wanted = kernel->shared_bytes ? kernel->shared_bytes(slice->step) : 0;
        shared_bytes = MAX(shared_bytes, wanted);
        grid.x += slice->unit_count;
    }
    void *arguments[] = {&command->batch};
    if (command->slices->step->primitive == PRIMITIVE_SITE_FILTER)
        return cuda_launch_filter(kernel, grid.x, shared_bytes, arguments, queue->stream);
    return cudaLaunchKernel(kernel->function, grid, block, arguments, shared_bytes, queue->stream);
}

static cudaError_t start_commands(CudaQueue *queue) {
    const Staging *staging = &queue->staging;
    cudaError_t status = cudaMemcpyAsync(staging->device, staging->host, staging->used,
                                         cudaMemcpyHostToDevice, queue->stream);
    if (status == cudaSuccess)
        status = cudaEventRecord(queue->marks[0], queue->stream);
    for (int32_t index = 0; status == cudaSuccess && index < queue->command_count; index++) {
        Command *command = &queue->commands[index];
        status = command->kernel ? start_kernel(queue, command) : start_transfers(queue, command);
        if (status == cudaSuccess)
            status = cudaEventRecord(queue->marks[index + 1], queue->stream);
    }
    return status;
}

static bool wait_for(cudaEvent_t event, GError **error) {
    int64_t started = g_get_monotonic_time();
    cudaError_t status;
    while ((status = cudaEventQuery(event)) == cudaErrorNotReady) {
        int64_t waited = g_get_monotonic_time() - started;
        if (waited > (int64_t)HANG_SECONDS * G_USEC_PER_SEC)
            return fail(error, ERROR_DEVICE, "a launch has not finished after %d s", HANG_SECONDS);
        g_usleep((gulong)MAX(SHORTEST_POLL_MICROSECONDS, waited / POLL_BACK_OFF));
    }
    return cuda_check(status, "finish a launch", error);
}

static bool flush(CudaQueue *queue, GError **error) {
    if (!cuda_check(start_commands(queue), "start a launch", error) ||
        !wait_for(queue->marks[queue->command_count], error))
        return false;
    for (int32_t index = 0; index < queue->command_count; index++) {
        float elapsed = 0;
        if (!cuda_check(
                cudaEventElapsedTime(&elapsed, queue->marks[index], queue->marks[index + 1]),
                "time a launch", error))
            return false;
        queue->commands[index].launch->elapsed_ms += elapsed;
    }
    queue->command_count = 0;
    staging_collect_reports(&queue->staging);
    staging_reset(&queue->staging);
    return true;
}

/* A stream for pageable memory is copied whole, at its capacity, as kernels cannot write there. */
static const CudaKernel *kernel_for(const CudaQueue *queue, const Launch *launch,
                                    const Slice *slice) {
    const CudaBackend *cuda = (const CudaBackend *)queue->queue.backend;
    const Step *step = slice->step;
    if (step->primitive == PRIMITIVE_SITE_FILTER)
        return &cuda->filters[launch->variant - VARIANT_COUNT].kernel;
    bool reachable = cuda->kernels_reach_pinned &&
                     (uintptr_t)step->target.data - (uintptr_t)cuda->pinned < cuda->pinned_bytes;
    return step->primitive != PRIMITIVE_DELIVER || reachable ? cuda_kernel(launch->variant) : NULL;
}

/* Takes the slices from `first` that can go in one command, and returns their number. */
static int32_t add_command(CudaQueue *queue, Launch *launch, int32_t first) {
    if (queue->command_count == ROUND_MAX_LAUNCHES)
        return 0;
    const Slice *slices = launch->slices + first;
    Command command = {launch, slices, kernel_for(queue, launch, slices), {.slice_count = 1}};
    while (first + command.batch.slice_count < launch->slice_count &&
           kernel_for(queue, launch, slices + command.batch.slice_count) == command.kernel)
        command.batch.slice_count++;
    if (command.kernel)
        command.batch = staging_add(&queue->staging, slices, command.batch.slice_count);
    if (command.batch.slice_count > 0)
        queue->commands[queue->command_count++] = command;
    return command.batch.slice_count;
}

static bool add_launch(CudaQueue *queue, Launch *launch, GError **error) {
    launch->elapsed_ms = 0;
    for (int32_t first = 0; first < launch->slice_count;) {
        int32_t added = add_command(queue, launch, first);
        if (added == 0 && queue->command_count == 0)
            return fail(error, ERROR_DEVICE, "a step's table is larger than the staging memory");
        if (added == 0 && !flush(queue, error))
            return false;
        first += added;
    }
    return true;
}

bool cuda_run(Queue *base, Launch *launches, int32_t launch_count, GError **error) {
    CudaQueue *queue = (CudaQueue *)base;
    bool succeeded = cuda_enter((CudaBackend *)base->backend, error);
    for (int32_t index = 0; succeeded && index < launch_count; index++)
        succeeded = add_launch(queue, &launches[index], error);
    if (succeeded && flush(queue, error))
        return true;
    cuda_lose();
    return false;
}
