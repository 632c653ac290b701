/* Plans a pipeline for the CPU and for a device, and checks the plans without running them. */
#pragma once

#include "cpu/cpu.h"
#include "image/floats.h"
#include "pipeline/seconds.h"
#include "plan/plan.h"
#include "tests/fuzz/text.h"

enum { MAX_PIXELS = 1 << 18 };

static const ImageHeader HEADERS[] = {
    {FORMAT_JPEG, 320, 240, .channels = 3, .type = SAMPLE_U8, .orientation = 6},
    {FORMAT_PNG, 37, 23, .channels = 4, .type = SAMPLE_U16, .orientation = 1},
    {FORMAT_PNG, 1, 1, .channels = 1, .type = SAMPLE_U8, .orientation = 1},
    {FORMAT_PNG, 3000, 2, .channels = 2, .type = SAMPLE_U8, .orientation = 3},
    {FORMAT_JPEG, 1, 999, .channels = 1, .type = SAMPLE_U8, .orientation = 1},
    {FORMAT_TIFF, 50, 40, .channels = 1, .type = SAMPLE_F32, .orientation = 8},
    {FORMAT_NPY, 21, 30, .channels = 4, .type = SAMPLE_F32, .orientation = 1},
};

/* Addresses that are only compared. Borrowed memory lies far above both. */
static uint8_t *const SPACES[] = {
    [SPACE_HOST] = (uint8_t *)(1ULL << 40), [SPACE_WORKSPACE] = (uint8_t *)(2ULL << 40)};

static bool lies_in_graph(const Graph *graph, const Image *image) {
    for (Space space = SPACE_HOST; space <= SPACE_WORKSPACE; space++) {
        if (image->data >= SPACES[space] &&
            image->data + image_bytes(image) <= SPACES[space] + graph_space_bytes(graph, space))
            return true;
    }
    return false;
}

static void check_steps(Graph *graph) {
    graph_bind(graph, SPACES[SPACE_HOST], SPACES[SPACE_WORKSPACE]);
    for (int32_t index = 0; index < graph_step_count(graph); index++) {
        const Step *step = graph_step(graph, index);
        g_assert(step->source.width > 0 && step->source.height > 0);
        g_assert(step->target.width > 0 && step->target.height > 0);
        g_assert(lies_in_graph(graph, &step->target));
        g_assert(graph_step_work(graph, index)->pass_count > 0);
    }
}

/* The middle half of each row differs from the corner, and floats run from 0 to 1. Any other answer
 * is a pattern of pixels. */
static GBytes *make_up_answer(const Plan *plan) {
    Image shape = plan->results[0].output.image;
    const size_t size = image_bytes(&shape);
    uint8_t *answer = shape.data = g_malloc(size);
    for (size_t offset = 0; offset < size; offset++)
        answer[offset] = (uint8_t)(offset * offset / 64);
    for (int32_t index = 0; index < graph_step_count(plan->graph); index++) {
        const Step *step = graph_step(plan->graph, index);
        const int32_t width = step->source.width;
        for (int32_t y = 0; step->primitive == PRIMITIVE_BOUNDS && y < step->source.height; y++)
            ((RowBounds *)answer)[y] = (RowBounds){width / 4, width - width / 4};
        const bool is_answer =
            index >= graph_step_count(plan->graph) - 2 && step->primitive == PRIMITIVE_STATISTICS;
        for (int32_t plane = 0; is_answer && plane < shape.channels; plane++)
            *statistics_of(&shape, plane) = (Statistics){{0.5F, 0, 1}, .tally.count = 1};
    }
    return g_bytes_new_take(answer, size);
}

static Plan *final_plan(const Pipeline *pipeline, const ImageHeader *header, const Backend *backend,
                        GError **error) {
    g_autoslist(GBytes) answers = NULL;
    Input inputs[PLAN_MAX_INPUTS] = {{.header = *header}};
    int32_t count = 1;
    for (const Second *second; (second = pipeline_second(pipeline, count - 1)); count++)
        inputs[count] = (Input){.header = *header, .name = second->name};
    for (;;) {
        TextMasks texts = {0};
        const PlanOptions options = {backend, MAX_PIXELS, .answers = answers, .texts = &texts};
        g_autoptr(Plan) plan = plan_new(pipeline, inputs, count, &options, error);
        text_masks_clear(&texts);
        check_verdict(plan != NULL, *error);
        if (plan)
            check_steps(plan->graph);
        if (!plan || !plan->asks)
            return g_steal_pointer(&plan);
        answers = g_slist_append(answers, make_up_answer(plan));
        g_assert(g_slist_length(answers) <= 3 * PIPELINE_MAX_OPERATIONS * PIPELINE_MAX_RENDITIONS);
    }
}

static Backend *host;

static void describe_on_device(const Step *step, StepWork *work) {
    if (step->primitive == PRIMITIVE_UPLOAD || step->primitive == PRIMITIVE_DOWNLOAD)
        *work = (StepWork){.pass_count = 1, .passes = {{.units = 1}}};
    else
        host->describe(step, work);
}

/* Where steps run changes neither the verdict nor the result's shape. */
static void check_plans(const Pipeline *pipeline, const ImageHeader *header) {
    if (!host)
        host = cpu_backend_new(1);
    const Backend device = {.describe = describe_on_device, .memory = SPACES[SPACE_WORKSPACE]};
    g_autoptr(GError) error = NULL, device_error = NULL;
    g_autoptr(Plan) plan = final_plan(pipeline, header, host, &error);
    g_autoptr(Plan) device_plan = final_plan(pipeline, header, &device, &device_error);
    g_assert_cmpstr(error ? error->message : NULL, ==, device_error ? device_error->message : NULL);
    for (int32_t index = 0; plan && index < plan->result_count; index++) {
        const PlanResult *result = &plan->results[index], *other = &device_plan->results[index];
        g_assert(result->width > 0 && result->height > 0);
        g_assert((int64_t)result->width * result->height <= MAX_PIXELS);
        g_assert(result->width == other->width && result->height == other->height);
        g_assert(result->output.image.channels == other->output.image.channels);
        g_assert(result->output.image.type == other->output.image.type);
    }
}
