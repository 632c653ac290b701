#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Reads a number, or a quota and its period as their ratio. "max" or no file means no limit. */
static double read_limit(const char *group, const char *name) {
    g_autofree char *path = g_build_filename("/sys/fs/cgroup", group, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    char *rest = NULL;
    double amount = g_ascii_strtod(text, &rest);
    double period = g_ascii_strtod(rest, NULL);
    return amount > 0 ? amount / MAX(period, 1) : INFINITY;
}

/* The tightest limit on this process's cgroup and the groups above it. */
static double cgroup_limit(const char *name) {
    g_autofree char *groups = NULL;
    char *group = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL))
        group = strstr(groups, "0::/");
    if (!group)
        return INFINITY;
    group[strcspn(group, "\n")] = '\0';
    group += strlen("0::");

    double limit = read_limit(group, name);
    for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        limit = fmin(limit, read_limit(group, name));
    }
    return limit;
}

uint64_t machine_memory_bytes(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1_limit = read_limit("memory", "memory.limit_in_bytes");
    return (uint64_t)fmin(physical, fmin(cgroup_limit("memory.max"), version_1_limit));
}

int32_t machine_processors(void) {
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : (int)g_get_num_processors();
    return (int32_t)fmin(count, ceil(cgroup_limit("cpu.max")));
}
