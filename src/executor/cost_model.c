#include "executor/cost_model.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Waiting behind other queues only ever adds time, so a low quantile is the launch's own cost. */
enum { SAMPLE_COUNT = 8, QUANTILE_INDEX = 1 };

/* Shorter launches do not fill the device, and mostly measure the cost of launching. */
static const double TELLING_LAUNCH_MS = 0.25;

/* Of the budget. A launch that is expected to take less was hardly cut short by it. */
static const double CUT_LAUNCH_SHARE = 0.25;

typedef struct {
    _Atomic double ms_per_work;
    double least_ms_per_work;
    bool calibrated, is_gpu_kernel;
    int32_t sample_count;
    double samples[SAMPLE_COUNT];
} VariantCost;

struct CostModel {
    pthread_mutex_t lock;
    double budget_ms, telling_ms;
    double cycles_per_ms;
    int32_t processors;
    VariantCost *variants;
};

CostModel *cost_model_new(const Backend *backend, double budget_ms) {
    CostModel *model = g_new0(CostModel, 1);
    pthread_mutex_init(&model->lock, NULL);
    model->budget_ms = budget_ms;
    model->telling_ms = MIN(TELLING_LAUNCH_MS, budget_ms / 2);
    model->cycles_per_ms = backend->cycles_per_ms;
    model->processors = MAX(backend->device.processors, 1);
    model->variants = g_new0(VariantCost, (size_t)backend->variant_count);
    for (int32_t variant = 0; variant < backend->variant_count; variant++) {
        model->variants[variant].ms_per_work = 1 / backend->work_per_ms;
        model->variants[variant].is_gpu_kernel =
            backend->hardware == HARDWARE_GPU && !backend->variants[variant].is_transfer;
    }
    return model;
}

void cost_model_free(CostModel *model) {
    pthread_mutex_destroy(&model->lock);
    g_free(model->variants);
    g_free(model);
}

double cost_model_ms_per_work(const CostModel *model, int32_t variant) {
    return atomic_load_explicit(&model->variants[variant].ms_per_work, memory_order_relaxed);
}

double cost_model_worst_unit_ms(const CostModel *model, const Pass *pass) {
    return pass->worst_unit_work > 0 ? pass->worst_unit_work / model->cycles_per_ms : 0;
}

int32_t cost_model_processors(const CostModel *model) {
    return model->processors;
}

uint32_t cost_model_cycles(const CostModel *model, double milliseconds) {
    return (uint32_t)(milliseconds * model->cycles_per_ms / model->processors);
}

/* A serial launch lasts its turn however little it does, so there is no rate to measure. */
static double pass_ms_per_work(const CostModel *model, const Pass *pass) {
    return pass->serial ? 1 / model->cycles_per_ms : cost_model_ms_per_work(model, pass->variant);
}

double cost_model_predict_ms(const CostModel *model, const Graph *graph) {
    double total = 0;
    for (int32_t step = 0; step < graph_step_count(graph); step++) {
        const StepWork *work = graph_step_work(graph, step);
        for (const Pass *pass = work->passes; pass < work->passes + work->pass_count; pass++)
            total += (double)pass->units * pass->unit_work * pass_ms_per_work(model, pass);
    }
    return total;
}

/* A clock can read zero for a short launch, and nothing is free. */
static double measured_ms_per_work(const Launch *launch) {
    return MAX(launch->elapsed_ms, 0.001) / launch->work;
}

void cost_model_calibrate(CostModel *model, const Launch *launch) {
    if (launch->work == 0)
        return;
    VariantCost *cost = &model->variants[launch->variant];
    pthread_mutex_lock(&model->lock);
    if (!cost->calibrated || measured_ms_per_work(launch) < cost->ms_per_work)
        cost->ms_per_work = measured_ms_per_work(launch);
    cost->calibrated = true;
    pthread_mutex_unlock(&model->lock);
}

void cost_model_start_over(CostModel *model, const Launch *launch) {
    VariantCost *cost = &model->variants[launch->variant];
    pthread_mutex_lock(&model->lock);
    cost->ms_per_work = cost->least_ms_per_work = measured_ms_per_work(launch);
    cost->sample_count = 0;
    pthread_mutex_unlock(&model->lock);
}

static int compare_doubles(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* A launch that the budget has kept from using every processor seems slower than it is. Taken at
 * its word, it would make the next one thinner still, down to a single unit. Its units may have had
 * more than their share of the memory's bandwidth, so the estimate falls by halves. */
static double observed_ms_per_work(const CostModel *model, const Launch *launch) {
    const double measured = measured_ms_per_work(launch);
    const double estimate = cost_model_ms_per_work(model, launch->variant);
    if (!model->variants[launch->variant].is_gpu_kernel ||
        launch->work * estimate < model->budget_ms * CUT_LAUNCH_SHARE)
        return measured;
    const double units = launch_unit_count(launch);
    const double if_full = measured * MIN(units / model->processors, 1);
    return CLAMP(estimate / 2, if_full, measured);
}

void cost_model_observe(CostModel *model, const Launch *launch) {
    if (launch->work * cost_model_ms_per_work(model, launch->variant) < model->telling_ms)
        return;
    VariantCost *cost = &model->variants[launch->variant];
    pthread_mutex_lock(&model->lock);
    cost->samples[cost->sample_count++] = observed_ms_per_work(model, launch);
    if (cost->sample_count == SAMPLE_COUNT) {
        qsort(cost->samples, SAMPLE_COUNT, sizeof *cost->samples, compare_doubles);
        cost->ms_per_work = MAX(cost->samples[QUANTILE_INDEX], cost->least_ms_per_work);
        cost->sample_count = 0;
    }
    pthread_mutex_unlock(&model->lock);
}
