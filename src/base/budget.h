/* A cap on bytes in use. Any thread may call these. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t limit;
    atomic_size_t used;
} Budget;

/* Charges nothing and returns false if the bytes would pass the limit. */
static inline bool budget_try_charge(Budget *budget, size_t bytes) {
    size_t used = atomic_load(&budget->used);
    while (bytes <= budget->limit && used <= budget->limit - bytes) {
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes))
            return true;
    }
    return false;
}

static inline void budget_refund(Budget *budget, size_t bytes) {
    atomic_fetch_sub(&budget->used, bytes);
}
