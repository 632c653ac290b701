#include "tests/support/fake_gpu.h"

#include "base/arena.h"
#include "cpu/cpu.h"
#include "image/stream.h"
#include "tests/support/av1_encoder_model.h"
#include "tests/support/jpeg_encoder_model.h"
#include "tests/support/jpeg_model.h"
#include "tests/support/png_decoder_model.h"
#include "tests/support/png_encoder_model.h"
#include "tests/support/vp8_encoder_model.h"

#include <string.h>

enum { SERIAL_VARIANT = 508, CODEC_VARIANT, FILTER_VARIANT, TRANSFER_VARIANT, MAX_VARIANTS };
enum { PROCESSORS = 32 };

/* Every launch claims to have taken this long, so that slicing does not depend on the machine. */
static const double MS_PER_WORK = 1e-6;

typedef struct {
    Queue queue;
    Queue *cpu_queue;
    bool low_priority;
} FakeQueue;

static void (*describe_on_cpu)(const Step *step, StepWork *work);
static Variant variants[MAX_VARIANTS];

static void copy(const Step *step) {
    memcpy(step->target.data, step->source.data, image_bytes(&step->source));
}

static void deliver(const Step *step) {
    const size_t bytes = ((const StreamHeader *)step->source.data)->bytes;
    memcpy(step->target.data, step->source.data,
           sizeof(StreamHeader) + (bytes <= stream_capacity(&step->source) ? bytes : 0));
}

/* The primitives that the CPU back end lacks. Each runs whole, as one unit. */
static const struct {
    void (*run)(const Step *step);
    size_t (*scratch_bytes)(const Step *step); /* NULL for a transfer */
} MODELS[PRIMITIVE_COUNT] = {
    [PRIMITIVE_UPLOAD] = {.run = copy},
    [PRIMITIVE_DOWNLOAD] = {.run = copy},
    [PRIMITIVE_DELIVER] = {.run = deliver},
    [PRIMITIVE_JPEG_DECODE] = {jpeg_model_run, jpeg_model_scratch_bytes},
    [PRIMITIVE_PNG_DECODE] = {png_decoder_model_run, png_decoder_model_scratch_bytes},
    [PRIMITIVE_JPEG_ENCODE] = {jpeg_encoder_model_run, jpeg_encoder_model_scratch_bytes},
    [PRIMITIVE_PNG_ENCODE] = {png_model_run, png_model_scratch_bytes},
    [PRIMITIVE_VP8_ENCODE] = {vp8_encoder_model_run, vp8_encoder_model_scratch_bytes},
    [PRIMITIVE_AV1_ENCODE] = {av1_encoder_model_run, av1_encoder_model_scratch_bytes},
};

static void describe_model(const Step *step, StepWork *work) {
    *work = (StepWork){.pass_count = 1,
                       .passes = {{.variant = TRANSFER_VARIANT, .units = 1, .unit_work = 1}}};
    if (MODELS[step->primitive].scratch_bytes) {
        work->passes[0].variant = CODEC_VARIANT;
        work->scratch_bytes = MODELS[step->primitive].scratch_bytes(step);
    }
    /* It does nothing, but takes the job through a serial lane. */
    if (step->primitive == PRIMITIVE_PNG_DECODE)
        work->passes[work->pass_count++] =
            (Pass){SERIAL_VARIANT, .units = 1, .serial = SERIAL_INFLATE, .resident_units = 1};
}

static void describe_filter(const Step *step, StepWork *work) {
    const int32_t tiles = divide_up(step->target.width, SITE_FILTER_TILE_WIDTH) *
                          divide_up(step->target.height, SITE_FILTER_TILE_HEIGHT);
    const Pass pass = {FILTER_VARIANT, (uint32_t)tiles, 1,
                       .worst_unit_work = step->site_filter.worst_unit_work};
    *work = (StepWork){.pass_count = 1, .passes = {pass}};
}

static void describe(const Step *step, StepWork *work) {
    if (MODELS[step->primitive].run)
        describe_model(step, work);
    else if (step->primitive == PRIMITIVE_SITE_FILTER)
        describe_filter(step, work);
    else
        describe_on_cpu(step, work);
}

static Queue *open_queue(Backend *backend, bool low_priority, GError **error) {
    Backend *cpu = ((FakeGpu *)backend)->cpu;
    FakeQueue *queue = g_new(FakeQueue, 1);
    *queue = (FakeQueue){{backend}, cpu->open_queue(cpu, low_priority, error), low_priority};
    return &queue->queue;
}

static void close_queue(Queue *base) {
    FakeQueue *queue = (FakeQueue *)base;
    queue->cpu_queue->backend->close_queue(queue->cpu_queue);
    g_free(queue);
}

static double filter_ms(const FakeGpu *gpu, const Launch *launch) {
    return divide_up((int32_t)launch->work, PROCESSORS) *
           gpu->filter_block_ms(launch->slices->step);
}

static bool run_launch(FakeQueue *queue, Launch *launch, GError **error) {
    if (launch->variant == FILTER_VARIANT)
        return true;
    if (launch->variant == SERIAL_VARIANT) {
        FakeGpu *gpu = (FakeGpu *)queue->queue.backend;
        for (int32_t index = 0; index < launch->slice_count; index++)
            launch->slices[index].turn->is_unfinished = gpu->holds_serial_passes;
        gpu->turns++;
        return true;
    }
    if (launch->variant != TRANSFER_VARIANT && launch->variant != CODEC_VARIANT)
        return queue->cpu_queue->backend->run(queue->cpu_queue, launch, 1, error);
    for (int32_t index = 0; index < launch->slice_count; index++) {
        const Step *step = launch->slices[index].step;
        MODELS[step->primitive].run(step);
    }
    return true;
}

static bool run(Queue *base, Launch *launches, int32_t launch_count, GError **error) {
    FakeQueue *queue = (FakeQueue *)base;
    FakeGpu *gpu = (FakeGpu *)base->backend;
    gpu->rounds_after_death += gpu->dead;
    gpu->low_priority_rounds += queue->low_priority;
    gpu->rounds_started++;
    while (gpu->paused)
        g_usleep(200);
    if (gpu->dead)
        return fail(error, ERROR_DEVICE, "the fake GPU died");
    for (Launch *launch = launches; launch < launches + launch_count; launch++) {
        if (!run_launch(queue, launch, error))
            return false;
        launch->elapsed_ms =
            launch->variant == FILTER_VARIANT ? filter_ms(gpu, launch) : launch->work * MS_PER_WORK;
        if (launch->slice_count > gpu->largest_batch)
            gpu->largest_batch = launch->slice_count;
    }
    return true;
}

static bool load_filter(Backend *backend, GBytes *module G_GNUC_UNUSED, int32_t *variant,
                        GError **error G_GNUC_UNUSED) {
    ((FakeGpu *)backend)->loaded_filters++;
    *variant = FILTER_VARIANT;
    return true;
}

static void unload_filter(Backend *backend, int32_t variant G_GNUC_UNUSED) {
    ((FakeGpu *)backend)->loaded_filters--;
}

static void free_backend(Backend *backend) {
    backend_free(((FakeGpu *)backend)->cpu);
    g_aligned_free(backend->memory);
    g_free(backend->trial_memory);
    g_free(backend);
}

FakeGpu *fake_gpu_new(size_t memory_bytes) {
    FakeGpu *gpu = g_new0(FakeGpu, 1);
    gpu->cpu = cpu_backend_new(1);
    describe_on_cpu = gpu->cpu->describe;
    memcpy(variants, gpu->cpu->variants, (size_t)gpu->cpu->variant_count * sizeof *variants);
    variants[SERIAL_VARIANT] = (Variant){.name = "serial"};
    variants[CODEC_VARIANT] = (Variant){.name = "codec"};
    variants[TRANSFER_VARIANT] = (Variant){"transfer", .is_transfer = true};
    gpu->backend = (Backend){.name = "fake",
                             .hardware = HARDWARE_GPU,
                             .device.processors = PROCESSORS,
                             .variants = variants,
                             .variant_count = MAX_VARIANTS,
                             .lanes = 1,
                             .work_per_ms = 1 / MS_PER_WORK,
                             .cycles_per_ms = 1 / MS_PER_WORK,
                             .memory = g_aligned_alloc(1, memory_bytes, ARENA_ALIGNMENT),
                             .memory_bytes = memory_bytes,
                             .describe = describe,
                             .open_queue = open_queue,
                             .run = run,
                             .close_queue = close_queue,
                             .free = free_backend,
                             .load_filter = load_filter,
                             .unload_filter = unload_filter,
                             .trial_memory = g_malloc(TRIAL_MEMORY_BYTES)};
    return gpu;
}
