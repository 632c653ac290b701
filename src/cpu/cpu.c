#include "cpu/cpu.h"

#include "cpu/thread_pool.h"

#include <time.h>

/* A quarter of a 2 GHz core, and an eighth of that without the vector loops that unit costs assume.
 */
enum { THREAD_WORK_PER_MS = 500 * 1000, PLAIN_SLOWDOWN = 8 };

/* Box filters, and images of few rows, are separable steps with code of their own. */
enum { ENTRY_MEAN = PRIMITIVE_COUNT, ENTRY_FLAT, ENTRY_COUNT };
enum { VARIANT_COUNT = ENTRY_COUNT * PRIMITIVE_MAX_VARIANTS };

typedef struct {
    Backend backend;
    Variant variants[VARIANT_COUNT];
    Instructions instructions;
    ThreadPool *pool;
} CpuBackend;

typedef struct {
    Queue queue;
    bool low_priority;
    Buffers *buffers;
} CpuQueue;

static const CpuPrimitive *const PRIMITIVES[ENTRY_COUNT] = {
    [PRIMITIVE_INTERLEAVE] = &cpu_interleave,
    [PRIMITIVE_YUV] = &cpu_yuv,
    [PRIMITIVE_MAP] = &cpu_map,
    [PRIMITIVE_CONVOLVE] = &cpu_convolve,
    [PRIMITIVE_SEPARABLE] = &cpu_separable,
    [PRIMITIVE_RESAMPLE] = &cpu_resample,
    [PRIMITIVE_PLACE] = &cpu_place,
    [PRIMITIVE_WARP] = &cpu_warp,
    [PRIMITIVE_BLEND] = &cpu_blend,
    [PRIMITIVE_MEDIAN] = &cpu_median,
    [PRIMITIVE_EXTREME] = &cpu_extreme,
    [PRIMITIVE_BILATERAL] = &cpu_bilateral,
    [PRIMITIVE_HISTOGRAM] = &cpu_histogram,
    [PRIMITIVE_CLAHE] = &cpu_clahe,
    [PRIMITIVE_TENSOR] = &cpu_tensor,
    [PRIMITIVE_BOUNDS] = &cpu_bounds,
    [PRIMITIVE_PALETTE] = &cpu_palette,
    [PRIMITIVE_DITHER] = &cpu_dither,
    [PRIMITIVE_ARITHMETIC] = &cpu_arithmetic,
    [PRIMITIVE_FLOAT_CONVOLVE] = &cpu_float_convolve,
    [PRIMITIVE_FLOAT_RESAMPLE] = &cpu_float_resample,
    [PRIMITIVE_PROJECT] = &cpu_project,
    [PRIMITIVE_FOOTPRINT] = &cpu_footprint,
    [PRIMITIVE_FLOAT_MEDIAN] = &cpu_float_median,
    [PRIMITIVE_CANNY] = &cpu_canny,
    [PRIMITIVE_DENOISE] = &cpu_denoise,
    [PRIMITIVE_STATISTICS] = &cpu_statistics,
    [ENTRY_MEAN] = &cpu_mean,
    [ENTRY_FLAT] = &cpu_separable_flat,
};

_Static_assert((int)SIDEWAYS_MAX_HEIGHT <= (int)FLAT_MAX_HEIGHT, "a sideways image is flat");

static int32_t entry_for(const Step *step) {
    if (step->primitive != PRIMITIVE_SEPARABLE)
        return (int32_t)step->primitive;
    if (step->separable.finish == FINISH_MEAN)
        return ENTRY_MEAN;
    const int32_t height = step->source.height;
    const bool is_flat = height <= FLAT_MAX_HEIGHT && height < step->separable.vertical.width / 2;
    return step->sideways || is_flat ? ENTRY_FLAT : PRIMITIVE_SEPARABLE;
}

static void describe(const Step *step, StepWork *work) {
    const int32_t entry = entry_for(step);
    work->pass_count = 0;
    work->scratch_bytes = 0;
    PRIMITIVES[entry]->describe(step, work);
    for (int32_t pass = 0; pass < work->pass_count; pass++)
        work->passes[pass].variant += entry * PRIMITIVE_MAX_VARIANTS;
}

static void name_variants(Variant *variants) {
    for (int32_t variant = 0; variant < VARIANT_COUNT; variant++) {
        const CpuPrimitive *primitive = PRIMITIVES[variant / PRIMITIVE_MAX_VARIANTS];
        variants[variant] = (Variant){
            .name = primitive ? primitive->variants[variant % PRIMITIVE_MAX_VARIANTS] : NULL};
    }
}

static void run_slice(const Slice *slice, Buffers *buffers) {
    PRIMITIVES[entry_for(slice->step)]->run[buffers->instructions](slice, buffers);
}

static Queue *open_queue(Backend *backend, bool low_priority, GError **error G_GNUC_UNUSED) {
    CpuQueue *queue = g_new(CpuQueue, 1);
    *queue =
        (CpuQueue){{backend}, low_priority, buffers_new(((CpuBackend *)backend)->instructions)};
    return &queue->queue;
}

static void close_queue(Queue *queue) {
    buffers_free(((CpuQueue *)queue)->buffers);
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
    ThreadPool *pool = ((CpuBackend *)queue->backend)->pool;
    for (int32_t index = 0; index < launch_count; index++) {
        double start = now_ms();
        thread_pool_run(pool, &launches[index], own->low_priority, own->buffers);
        launches[index].elapsed_ms = now_ms() - start;
    }
    return true;
}

static void free_backend(Backend *backend) {
    thread_pool_free(((CpuBackend *)backend)->pool);
    g_free(backend);
}

Backend *cpu_backend_new_with(int32_t threads, Instructions instructions) {
    CpuBackend *cpu = g_new(CpuBackend, 1);
    cpu->instructions = instructions;
    cpu->pool = thread_pool_new(threads - 1, instructions, run_slice);
    name_variants(cpu->variants);
    cpu->backend = (Backend){
        .name = "cpu",
        .hardware = HARDWARE_CPU,
        .device = {.name = "CPU", .processors = threads},
        .variants = cpu->variants,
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
    cpu->backend.cycles_per_ms = 3 * cpu->backend.work_per_ms;
    DeviceInfo *device = &cpu->backend.device;
    g_strlcpy(device->architecture, instructions_name(instructions), sizeof device->architecture);
    return &cpu->backend;
}

Backend *cpu_backend_new(int32_t threads) {
    return cpu_backend_new_with(MAX(threads, 1), instructions_best());
}
