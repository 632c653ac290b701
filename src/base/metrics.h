/* Histograms, and Prometheus's text format. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

enum { SCALE_MAX_BOUNDS = 19 };

typedef struct {
    uint64_t bounds[SCALE_MAX_BOUNDS + 1]; /* rising, and ending with 0 */
    double unit;                           /* what a value of 1 is reported as */
} Scale;

extern const Scale MICROSECONDS_SCALE, POWERS_OF_TWO_SCALE;

/* Starts as zeros, and is always used with the same scale. Any thread may add to it. */
typedef struct {
    _Atomic uint64_t counts[SCALE_MAX_BOUNDS + 1];
    _Atomic uint64_t sum;
} Distribution;

void distribution_add(Distribution *distribution, const Scale *scale, uint64_t value);
uint64_t distribution_count(const Distribution *distribution);

/* A page of metrics being written. */
typedef struct {
    GString *text;
    const char *family;
} Metrics;

/* Names and values in turn. Where there are no labels, pass NULL. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Starts a family, to which the next samples belong. `name` gets the prefix "prismd_". */
void metrics_begin(Metrics *metrics, const char *name, const char *type, const char *help);
void metrics_value(Metrics *metrics, const char *const *labels, double value);
void metrics_distribution(Metrics *metrics, const char *const *labels, const Scale *scale,
                          const Distribution *distribution);
