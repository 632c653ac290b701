/* The routes, and what they work with. */
#pragma once

#include "batch/batches.h"
#include "delivery/coalescing.h"
#include "http/request.h"
#include "jobs/worker.h"

struct Services {
    Worker *worker; /* NULL without a broker */
    Batches batches;
    Deliveries deliveries;
    atomic_bool reload_failed;
};

/* For the server. */
extern const Route *const ROUTES[];

extern const Route ROUTE_PROCESS, ROUTE_BATCH, ROUTE_INFO, ROUTE_SUBMIT, ROUTE_JOB, ROUTE_PIPELINE,
    ROUTE_OPERATIONS, ROUTE_STATUS, ROUTE_METRICS, ROUTE_HEALTH, ROUTE_READINESS, ROUTE_OPENAPI,
    ROUTE_PLAYGROUND, ROUTE_IMAGINARY, ROUTE_IMGPROXY;
