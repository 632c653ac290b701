#include "cpu/cpu.h"

#include "cpu/crew.h"

#include <time.h>

/* A quarter of a 2 GHz core, and an eighth of that without the vector loops that unit costs assume.
 */
enum { THREAD_WORK_PER_MS = 500 * 1000, PLAIN_SLOWDOWN = 8 };

typedef struct {
    Backend backend;
    Instructions instructions;
    Crew *crew;
} CpuBackend;

typedef struct {
    Queue queue;
    bool low_priority;
    Bench *bench;
} CpuQueue;

static const Variant variants[VARIANT_COUNT] = {
    [VARIANT_INTERLEAVE] = {.name = "interleave"},
    [VARIANT_DEINTERLEAVE] = {.name = "deinterleave"},
    [VARIANT_MAP] = {.name = "map"},
    [VARIANT_CONVOLVE_PAIRED] = {.name = "convolve_paired"},
    [VARIANT_CONVOLVE_WIDE] = {.name = "convolve_wide"},
    [VARIANT_MAGNITUDE] = {.name = "magnitude"},
    [VARIANT_SEPARABLE_PAIRED] = {.name = "separable_paired"},
    [VARIANT_SEPARABLE_WIDE] = {.name = "separable_wide"},
    [VARIANT_HORIZONTAL_PAIRED] = {.name = "horizontal_paired"},
    [VARIANT_HORIZONTAL_WIDE] = {.name = "horizontal_wide"},
    [VARIANT_VERTICAL_PAIRED] = {.name = "vertical_paired"},
    [VARIANT_VERTICAL_WIDE] = {.name = "vertical_wide"},
    [VARIANT_MEAN_VERTICAL] = {.name = "mean_vertical"},
    [VARIANT_MEAN_HORIZONTAL] = {.name = "mean_horizontal"},
    [VARIANT_MEAN_HORIZONTAL_WIDE] = {.name = "mean_horizontal_wide"},
    [VARIANT_RESAMPLE_ROWS] = {.name = "resample_rows"},
    [VARIANT_RESAMPLE_COLUMNS] = {.name = "resample_columns"},
    [VARIANT_PLACE] = {.name = "place"},
    [VARIANT_TRANSPOSE] = {.name = "transpose"},
};

static const CpuPrimitive *primitive_for(const Step *step) {
    static const CpuPrimitive *const primitives[PRIMITIVE_COUNT] = {
        [PRIMITIVE_INTERLEAVE] = &cpu_interleave, [PRIMITIVE_MAP] = &cpu_map,
        [PRIMITIVE_CONVOLVE] = &cpu_convolve,     [PRIMITIVE_SEPARABLE] = &cpu_separable,
        [PRIMITIVE_RESAMPLE] = &cpu_resample,     [PRIMITIVE_PLACE] = &cpu_place,
    };
    if (step->primitive == PRIMITIVE_SEPARABLE && step->separable.finish == FINISH_MEAN)
        return &cpu_mean;
    return primitives[step->primitive];
}

static void describe(const Step *step, StepWork *work) {
    primitive_for(step)->describe(step, work);
}

static void run_slice(const Slice *slice, Bench *bench) {
    primitive_for(slice->step)->run[bench->instructions](slice, bench);
}

static Queue *open_queue(Backend *backend, bool low_priority, GError **error G_GNUC_UNUSED) {
    CpuQueue *queue = g_new(CpuQueue, 1);
    *queue = (CpuQueue){{backend}, low_priority, bench_new(((CpuBackend *)backend)->instructions)};
    return &queue->queue;
}

static void close_queue(Queue *queue) {
    bench_free(((CpuQueue *)queue)->bench);
    g_free(queue);
}

/* g_get_monotonic_time is too coarse for a launch of one small tile. */
static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool run(Queue *queue, Launch *launches, int32_t launch_count,
                GError **error G_GNUC_UNUSED) {
    const CpuQueue *own = (CpuQueue *)queue;
    Crew *crew = ((CpuBackend *)queue->backend)->crew;
    for (int32_t index = 0; index < launch_count; index++) {
        double start = now_ms();
        crew_run(crew, &launches[index], own->low_priority, own->bench);
        launches[index].elapsed_ms = now_ms() - start;
    }
    return true;
}

static void free_backend(Backend *backend) {
    crew_free(((CpuBackend *)backend)->crew);
    g_free(backend);
}

Backend *cpu_backend_new_with(int32_t threads, Instructions instructions) {
    CpuBackend *cpu = g_new(CpuBackend, 1);
    cpu->instructions = instructions;
    cpu->crew = crew_new(threads - 1, instructions, run_slice);
    cpu->backend = (Backend){
        .name = "cpu",
        .place = "cpu",
        .device = {.name = "CPU", .processors = threads},
        .variants = variants,
        .variant_count = VARIANT_COUNT,
        .lanes = MAX(2, threads / 4),
        .work_per_ms = (double)threads * THREAD_WORK_PER_MS /
                       (instructions == INSTRUCTIONS_PLAIN ? PLAIN_SLOWDOWN : 1),
        .describe = describe,
        .open_queue = open_queue,
        .run = run,
        .close_queue = close_queue,
        .free = free_backend,
    };
    DeviceInfo *device = &cpu->backend.device;
    g_strlcpy(device->architecture, instructions_name(instructions), sizeof device->architecture);
    return &cpu->backend;
}

Backend *cpu_backend_new(int32_t threads) {
    return cpu_backend_new_with(MAX(threads, 1), instructions_best());
}
