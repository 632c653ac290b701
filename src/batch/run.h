/* Takes a batch's members through the engine, many at a time, and reports them in their order. */
#pragma once

#include "batch/keys.h"
#include "batch/report.h"

/* Returns once the engine has none of its jobs. */
bool run_items(Report *report, const BatchKeys *keys, Pipeline *pipeline, GError **error);
