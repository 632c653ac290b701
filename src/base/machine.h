/* What this process may use of the machine, within its affinity and its cgroup's limits. */
#pragma once

#include <stdint.h>

uint64_t machine_memory_bytes(void);
int32_t machine_processors(void);
