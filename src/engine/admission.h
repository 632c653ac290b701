/* Decides when a job may start: it holds all the memory that it will need, or none, so jobs cannot
 * deadlock. Any thread may call these. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "image/backend.h"

#include <pthread.h>
#include <stdatomic.h>

/* What jobs of a kind that stays long have: those with serial passes of one device, or those of
 * many frames of the host. */
typedef struct {
    size_t bytes;
    uint32_t jobs;
    GQueue gated; /* claims, until there is room; no others wait behind them here */
} Share;

typedef struct {
    GList link; /* `data` is the caller's */
    size_t host_bytes;
    Arena *arena; /* where the device bytes come from; NULL if there are none */
    size_t device_bytes;
    /* What a quick job's GPU reads and writes in the pinned pool. Past the pool, such jobs run at
     * half their speed, so they wait or are refused instead. */
    size_t pinned_input_bytes, pinned_result_bytes;
    Share *serial_share; /* one of the admission's, if the job has a serial pass */
    bool is_slow;        /* the job needs more than one launch budget */
    /* A job of many frames holds its claim while its parts wait for theirs. Wholes together, and
     * any one part, have at most admission_half, and parts go first, so they cannot deadlock. */
    Share *whole_share; /* one of the admission's, for such a job */
    bool is_part;
    uint8_t *device_memory; /* set while held */
    bool has_share, held;
} Claim;

/* `owner` is the claim's `link.data`. */
typedef struct {
    /* Called under the lock. */
    bool (*is_overdue)(const void *owner);
    /* The wait is over: the claim is held, or else it was overdue. Called with no lock held. */
    void (*decided)(void *owner);
} AdmissionHooks;

typedef struct {
    AdmissionHooks hooks;
    size_t host_limit, pool_bytes;
    uint32_t max_jobs, max_wholes;

    pthread_mutex_t lock;
    GQueue waiting;
    Share serial_shares[MAX_DEVICES];
    Share whole_shares[2]; /* by whether the job is long, so that short ones pass those */
    size_t host_used;
    /* Of the pinned pool, by whether claims are serial. Inputs count from when their jobs begin to
     * wait. */
    atomic_size_t pinned_inputs[2];
    size_t pinned_results[2];
    _Atomic uint32_t jobs; /* entered and not yet left */
    uint32_t parts_waiting;
    uint32_t large_held;       /* claims that are slow, or take a large share of a limit */
    atomic_size_t reply_bytes; /* count against host_limit, beside host_used */
    atomic_bool is_blocked;    /* a claim may be waiting */
    bool closed;
} Admission;

void admission_init(Admission *admission, size_t host_limit, size_t pool_bytes, uint32_t max_jobs,
                    uint32_t max_wholes, AdmissionHooks hooks);
void admission_clear(Admission *admission);

static inline size_t admission_half(const Admission *admission) {
    return admission->host_limit / 2;
}

/* Fails while the jobs that have entered are too many, or their inputs too large. Takes no lock. */
bool admission_check_room(const Admission *admission, GError **error);
/* Refuses when full or closed, unless the claim is a part. Otherwise `decided` follows, perhaps
 * before this returns, and the owner must call admission_leave. The claim fits the limits when
 * nothing else is held. */
bool admission_enter(Admission *admission, Claim *claim, GError **error);
/* Adds to a claim that is held and has a `whole_share`, if there is room at once. */
bool admission_grow(Admission *admission, Claim *claim, size_t bytes);
/* Gives back what `claim` holds and waits again, for the bytes of `next`. */
void admission_exchange(Admission *admission, Claim *claim, Claim next, bool goes_first);
/* Likewise, if there is room at once. Otherwise it returns false, and `claim` holds nothing. */
bool admission_try_exchange(Admission *admission, Claim *claim, Claim next);
/* The job's reply stays charged until admission_drop_reply. */
void admission_leave(Admission *admission, Claim *claim, size_t reply_bytes);
void admission_drop_reply(Admission *admission, size_t bytes);

/* Refuses every later job, and looks again at which waiting ones are overdue. */
void admission_close(Admission *admission);

typedef struct {
    uint32_t waiting, running;
    size_t host_used;
} AdmissionStatus;

AdmissionStatus admission_status(Admission *admission);
