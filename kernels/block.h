/* Lets the work of a whole thread block be written once, for the GPU and for tests on the CPU.
 *
 * Code inside EACH_THREAD runs for every thread and ends with a barrier, so it must not `break` or
 * `return`. Code outside runs in all threads alike: it only reads, and keeps its own variables.
 * What it reads must not change before the next barrier has passed. */
#pragma once

#include "kernels/words.h"

#ifdef __CUDACC__
#include "kernels/sums.cuh"
#endif

/* What a thread keeps across barriers is an array of PER_THREAD elements, indexed with OWN.
 * THEN_ANY makes one barrier of the last and in_any_thread. */
#ifdef __CUDA_ARCH__
#define EACH_THREAD(thread, threads)                                                               \
    for (uint32_t thread __attribute__((unused)) = threadIdx.x, has_run = 0; !has_run;             \
         has_run = 1, __syncthreads())
#define EACH_THREAD_THEN_ANY(thread, threads, flag)                                                \
    for (uint32_t thread = threadIdx.x, has_run = 0; !has_run;                                     \
         has_run = 1, (flag) = __syncthreads_or(flag))
#define PER_THREAD(threads) 1
#define OWN(thread) 0
#else
/* Backwards, so that code which relies on the threads' order fails. */
#define EACH_THREAD(thread, threads) for (uint32_t thread = (threads); (thread)-- > 0;)
#define EACH_THREAD_THEN_ANY(thread, threads, flag) EACH_THREAD (thread, threads)
#define PER_THREAD(threads) (threads)
#define OWN(thread) (thread)
#endif

/* For a flag that starts false, and that threads only set. Also a barrier. */
PORTABLE bool in_any_thread(bool flag) {
#ifdef __CUDA_ARCH__
    return __syncthreads_or(flag);
#else
    return flag;
#endif
}

/* Replaces each thread's value, of a PER_THREAD array, with the sum of those before it. Returns the
 * sum of all. */
#ifdef __CUDA_ARCH__
#define SUM_EARLIER_THREADS(values, threads) sum_earlier_threads<threads>(values)
template <int Threads>
__device__ uint32_t sum_earlier_threads(uint32_t *value) {
    const Sums<uint32_t> sums = sum_over_block<Threads>(*value);
    *value = sums.before;
    return sums.total;
}
#else
static inline uint32_t SUM_EARLIER_THREADS(uint32_t *values, uint32_t threads) {
    uint32_t sum = 0;
    for (uint32_t thread = 0; thread < threads; thread++) {
        sum += values[thread];
        values[thread] = sum - values[thread];
    }
    return sum;
}
#endif

/* Ends reading what the next EACH_THREAD changes. */
PORTABLE void block_barrier(void) {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* Orders this thread's accesses to device memory, as other blocks see them. */
PORTABLE void device_fence(void) {
#ifdef __CUDA_ARCH__
    __threadfence();
#endif
}

/* Leaves the multiprocessor to others for about a microsecond. */
PORTABLE void brief_sleep(void) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 700
    __nanosleep(500);
#endif
}

/* Starts to bring device memory into the cache. */
PORTABLE void prefetch(const void *address __attribute__((unused))) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
#endif
}

/* Both are aligned to sixteen bytes, and so is the size. */
PORTABLE void copy_share(void *target, const void *source, size_t bytes, uint32_t thread,
                         uint32_t threads) {
    for (uint32_t index = thread; index < bytes / sizeof(FourWords); index += threads)
        ((FourWords *)target)[index] = ((const FourWords *)source)[index];
}

/* Times a turn of a serial pass. On the CPU, each look at it takes a fixed time. */
typedef struct {
    uint32_t started, cycles;
} TurnClock;

PORTABLE TurnClock turn_start(uint32_t cycles) {
    TurnClock turn = {0, cycles};
#ifdef __CUDA_ARCH__
    turn.started = (uint32_t)clock64();
#endif
    return turn;
}

/* Also a barrier. */
PORTABLE bool turn_is_over(TurnClock *turn) {
#ifdef __CUDA_ARCH__
    return in_any_thread((uint32_t)clock64() - turn->started >= turn->cycles);
#else
    return (turn->started += 10000) >= turn->cycles;
#endif
}

#ifdef __CUDACC__
// Ends a unit's turn in a serial pass.
__device__ inline void end_turn(const SliceBatch &batch, const Unit &unit, bool is_unfinished,
                                uint32_t verdict = 0) {
    if (threadIdx.x == 0 && is_unfinished)
        batch.unfinished[unit.slice] = true;
    if (threadIdx.x == 0 && verdict != 0)
        *unit.step.irregularity = verdict;
}

// Makes the compiler hold a shared address in a register. Otherwise it works the address out anew
// in every turn of a loop, from a slow special register. The whole warp must call this.
template <typename Data>
__device__ Data *held(Data *shared) {
    const uint32_t address = __shfl_sync(WHOLE_WARP, uint32_t(__cvta_generic_to_shared(shared)), 0);
    return static_cast<Data *>(__cvta_shared_to_generic(address));
}
#endif
