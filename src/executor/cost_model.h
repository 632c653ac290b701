/* Predicts how long a launch takes on one device. Any thread may call these. */
#pragma once

#include "image/graph.h"

typedef struct CostModel CostModel;

CostModel *cost_model_new(const Backend *backend, double budget_ms);
void cost_model_free(CostModel *model);

double cost_model_ms_per_work(const CostModel *model, int32_t variant);
/* The longest that a unit can take whatever its data, or 0 if the data makes little difference. */
double cost_model_worst_unit_ms(const CostModel *model, const Pass *pass);
double cost_model_predict_ms(const CostModel *model, const Graph *graph);
int32_t cost_model_processors(const CostModel *model);
/* How many cycles of one processor take at most this long. */
uint32_t cost_model_cycles(const CostModel *model, double milliseconds);

/* Learns from a launch that had the device to itself. */
void cost_model_calibrate(CostModel *model, const Launch *launch);
/* For a site filter at its slowest, whose variant may have been another's. Cheap requests say
 * nothing of the next one's cost, so later launches can only raise the estimate. */
void cost_model_start_over(CostModel *model, const Launch *launch);
/* Learns from a launch that may have waited behind others. */
void cost_model_observe(CostModel *model, const Launch *launch);
