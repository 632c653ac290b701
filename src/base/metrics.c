#include "base/metrics.h"

const Scale MICROSECONDS_SCALE = {{100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000,
                                   250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000,
                                   60000000},
                                  1e-6};
const Scale POWERS_OF_TWO_SCALE = {{1, 2, 4, 8, 16, 32, 64}, 1};

void distribution_add(Distribution *distribution, const Scale *scale, uint64_t value) {
    size_t bucket = 0;
    while (scale->bounds[bucket] && value > scale->bounds[bucket])
        bucket++;
    distribution->counts[bucket]++;
    distribution->sum += value;
}

uint64_t distribution_count(const Distribution *distribution) {
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < G_N_ELEMENTS(distribution->counts); bucket++)
        count += distribution->counts[bucket];
    return count;
}

void metrics_begin(Metrics *metrics, const char *name, const char *type, const char *help) {
    metrics->family = name;
    g_string_append_printf(metrics->text, "# HELP prismd_%s %s\n# TYPE prismd_%s %s\n", name, help,
                           name, type);
}

static void append_label(GString *list, const char *name, const char *value) {
    g_string_append_printf(list, "%s%s=\"", list->len ? "," : "", name);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n')
            g_string_append_c(list, '\\');
        g_string_append_c(list, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(list, '"');
}

static void write_sample(Metrics *metrics, const char *suffix, const char *const *labels,
                         const char *bound, double value) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (; labels && *labels; labels += 2)
        append_label(list, labels[0], labels[1]);
    if (bound)
        append_label(list, "le", bound);
    g_string_append_printf(metrics->text, "prismd_%s%s%s%s%s %.15g\n", metrics->family, suffix,
                           list->len ? "{" : "", list->str, list->len ? "}" : "", value);
}

void metrics_value(Metrics *metrics, const char *const *labels, double value) {
    write_sample(metrics, "", labels, NULL, value);
}

void metrics_distribution(Metrics *metrics, const char *const *labels, const Scale *scale,
                          const Distribution *distribution) {
    uint64_t count = 0;
    size_t bucket = 0;
    for (; scale->bounds[bucket]; bucket++) {
        g_autofree char *bound = g_strdup_printf("%g", (double)scale->bounds[bucket] * scale->unit);
        count += distribution->counts[bucket];
        write_sample(metrics, "_bucket", labels, bound, (double)count);
    }
    count += distribution->counts[bucket];
    write_sample(metrics, "_bucket", labels, "+Inf", (double)count);
    write_sample(metrics, "_sum", labels, NULL, (double)distribution->sum * scale->unit);
    write_sample(metrics, "_count", labels, NULL, (double)count);
}
