#include "engine/admission.h"

enum { LARGE_SHARE = 16 };

/* Quarters of the pinned pool, for jobs without serial passes. The others may have what is left of
 * these. The last quarter is for uploads under way. */
enum { INPUT_QUARTERS = 2, RESULT_QUARTERS = 1 };

enum { SERIAL_DEVICE_QUARTERS = 3 };

void admission_init(Admission *admission, size_t host_limit, size_t pool_bytes, uint32_t max_jobs,
                    uint32_t max_wholes, AdmissionHooks hooks) {
    *admission = (Admission){.hooks = hooks,
                             .host_limit = host_limit,
                             .pool_bytes = pool_bytes,
                             .max_jobs = max_jobs,
                             .max_wholes = max_wholes,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
}

void admission_clear(Admission *admission) {
    pthread_mutex_destroy(&admission->lock);
}

static bool is_large(const Admission *admission, const Claim *claim) {
    return claim->is_slow || claim->host_bytes > admission->host_limit / LARGE_SHARE ||
           (claim->arena && claim->device_bytes > arena_capacity(claim->arena) / LARGE_SHARE);
}

static bool is_serial(const Claim *claim) {
    return claim->serial_share != NULL;
}

/* Serial jobs stay long, so they must leave quick ones some of each memory. */
static bool try_take_serial_share(Admission *admission, Claim *claim) {
    const size_t quarter = admission->pool_bytes / 4, *results = admission->pinned_results;
    const size_t inputs = admission->pinned_inputs[false] + admission->pinned_inputs[true];
    if (results[false] + results[true] + MIN(inputs, INPUT_QUARTERS * quarter) >
        (INPUT_QUARTERS + RESULT_QUARTERS) * quarter)
        return false;
    const size_t taken = claim->serial_share->bytes;
    if (taken > 0 &&
        taken + claim->device_bytes > arena_capacity(claim->arena) / 4 * SERIAL_DEVICE_QUARTERS)
        return false;
    claim->serial_share->bytes += claim->device_bytes;
    admission->pinned_results[true] += claim->pinned_result_bytes;
    claim->has_share = true;
    return true;
}

static size_t whole_bytes(const Admission *admission) {
    return admission->whole_shares[false].bytes + admission->whole_shares[true].bytes;
}

/* Beyond the first of each kind, they leave half of their half for results that outgrow their
 * estimates. */
static bool try_take_whole_share(Admission *admission, Claim *claim) {
    Share *share = claim->whole_share;
    const size_t limit = admission_half(admission) / (share->jobs > 0 ? 2 : 1);
    if (share->jobs >= admission->max_wholes || whole_bytes(admission) + claim->host_bytes > limit)
        return false;
    share->bytes += claim->host_bytes;
    share->jobs++;
    return claim->has_share = true;
}

static bool try_take_share(Admission *admission, Claim *claim) {
    return (claim->whole_share ? try_take_whole_share : try_take_serial_share)(admission, claim);
}

static void give_back_share(Admission *admission, Claim *claim) {
    if (claim->whole_share) {
        claim->whole_share->bytes -= claim->host_bytes;
        claim->whole_share->jobs--;
    } else {
        claim->serial_share->bytes -= claim->device_bytes;
        admission->pinned_results[true] -= claim->pinned_result_bytes;
    }
    claim->has_share = false;
}

static bool has_host_room(const Admission *admission, size_t bytes) {
    return admission->host_used + admission->reply_bytes + bytes <= admission->host_limit;
}

static bool try_hold(Admission *admission, Claim *claim) {
    if (!has_host_room(admission, claim->host_bytes))
        return false;
    const size_t quick_result_bytes = is_serial(claim) ? 0 : claim->pinned_result_bytes;
    if (quick_result_bytes > 0 &&
        admission->pinned_results[false] > admission->pool_bytes / 4 * RESULT_QUARTERS)
        return false;
    if (claim->arena && !(claim->device_memory = arena_take(claim->arena, claim->device_bytes)))
        return false;
    admission->host_used += claim->host_bytes;
    admission->pinned_results[false] += quick_result_bytes;
    admission->large_held += is_large(admission, claim);
    claim->held = true;
    return true;
}

static void release(Admission *admission, Claim *claim) {
    admission->pinned_inputs[is_serial(claim)] -= claim->pinned_input_bytes;
    if (claim->has_share)
        give_back_share(admission, claim);
    if (!claim->held)
        return;
    if (!is_serial(claim))
        admission->pinned_results[false] -= claim->pinned_result_bytes;
    if (claim->arena)
        arena_give(claim->arena, claim->device_memory, claim->device_bytes);
    admission->host_used -= claim->host_bytes;
    admission->large_held -= is_large(admission, claim);
    claim->held = false;
}

static Claim *claim_of(GList *link) {
    G_STATIC_ASSERT(offsetof(Claim, link) == 0);
    return (Claim *)link;
}

/* Whether memory is held by what may take long: a large job, or replies to slow readers. */
static bool room_may_be_slow(const Admission *admission) {
    return admission->large_held > 0 ||
           admission->reply_bytes > admission->host_limit / LARGE_SHARE;
}

/* An overdue claim passes without a share, to be refused with the others. */
static void open_gate(Admission *admission, GQueue *gated) {
    while (gated->head && (admission->hooks.is_overdue(gated->head->data) ||
                           try_take_share(admission, claim_of(gated->head)))) {
        GList *link = g_queue_pop_head_link(gated);
        g_queue_push_nth_link(&admission->waiting, claim_of(link)->is_part ? 0 : -1, link);
    }
}

static GQueue *queue_for(Admission *admission, const Claim *claim) {
    Share *share = claim->whole_share ? claim->whole_share : claim->serial_share;
    return share ? &share->gated : &admission->waiting;
}

static void enqueue(Admission *admission, Claim *claim, bool goes_first) {
    GQueue *queue = queue_for(admission, claim);
    admission->parts_waiting += claim->is_part;
    /* A gate opens in order, so that no part waits for ever behind later ones. */
    goes_first |= claim->is_part && queue == &admission->waiting;
    g_queue_push_nth_link(queue, goes_first ? 0 : -1, &claim->link);
}

/* Claims go in order, except that small ones pass a blocked one whose wait may be long. */
static void decide_and_unlock(Admission *admission) {
    admission->is_blocked = true; /* before reply_bytes is read, so that no drop is missed */
    for (int32_t device = 0; device < MAX_DEVICES; device++)
        open_gate(admission, &admission->serial_shares[device].gated);
    open_gate(admission, &admission->whole_shares[true].gated);
    open_gate(admission, &admission->whole_shares[false].gated);
    GQueue decided = G_QUEUE_INIT;
    bool blocked = false;
    GList *link = admission->waiting.head;
    while (link && (!blocked || room_may_be_slow(admission))) {
        GList *next = link->next;
        Claim *claim = claim_of(link);
        bool may_start = !blocked || claim->is_part || !is_large(admission, claim);
        if (admission->hooks.is_overdue(link->data) || (may_start && try_hold(admission, claim))) {
            g_queue_unlink(&admission->waiting, link);
            admission->parts_waiting -= claim->is_part;
            g_queue_push_tail_link(&decided, link);
        } else {
            blocked = true;
        }
        link = next;
    }
    admission->is_blocked = blocked;
    pthread_mutex_unlock(&admission->lock);
    while ((link = g_queue_pop_head_link(&decided)))
        admission->hooks.decided(link->data);
}

bool admission_check_room(const Admission *admission, GError **error) {
    if (admission->pinned_inputs[false] > admission->pool_bytes / 4 * INPUT_QUARTERS)
        return fail(error, ERROR_OVERLOADED, "the GPU's queue is full; try again shortly");
    return admission->jobs < admission->max_jobs ||
           fail(error, ERROR_OVERLOADED, "the queue is full (max-queue is %u); try again shortly",
                admission->max_jobs);
}

bool admission_enter(Admission *admission, Claim *claim, GError **error) {
    pthread_mutex_lock(&admission->lock);
    if (!claim->is_part &&
        !(admission->closed ? fail(error, ERROR_STOPPING, "the server is stopping; try again")
                            : admission_check_room(admission, error))) {
        pthread_mutex_unlock(&admission->lock);
        return false;
    }
    admission->jobs += !claim->is_part;
    admission->pinned_inputs[is_serial(claim)] += claim->pinned_input_bytes;
    enqueue(admission, claim, false);
    decide_and_unlock(admission);
    return true;
}

bool admission_grow(Admission *admission, Claim *claim, size_t bytes) {
    pthread_mutex_lock(&admission->lock);
    const bool fits = has_host_room(admission, bytes) &&
                      whole_bytes(admission) + bytes <= admission_half(admission);
    if (fits) {
        claim->host_bytes += bytes;
        admission->host_used += bytes;
        claim->whole_share->bytes += bytes;
    }
    pthread_mutex_unlock(&admission->lock);
    return fits;
}

static void lock_and_replace(Admission *admission, Claim *claim, Claim next) {
    pthread_mutex_lock(&admission->lock);
    release(admission, claim);
    *claim = next;
    admission->pinned_inputs[is_serial(claim)] += claim->pinned_input_bytes;
}

void admission_exchange(Admission *admission, Claim *claim, Claim next, bool goes_first) {
    lock_and_replace(admission, claim, next);
    enqueue(admission, claim, goes_first);
    decide_and_unlock(admission);
}

bool admission_try_exchange(Admission *admission, Claim *claim, Claim next) {
    lock_and_replace(admission, claim, next);
    if ((is_serial(claim) && !try_take_share(admission, claim)) || !try_hold(admission, claim)) {
        pthread_mutex_unlock(&admission->lock);
        return false;
    }
    decide_and_unlock(admission);
    admission->hooks.decided(claim->link.data);
    return true;
}

void admission_leave(Admission *admission, Claim *claim, size_t reply_bytes) {
    pthread_mutex_lock(&admission->lock);
    admission->reply_bytes += reply_bytes;
    release(admission, claim);
    admission->jobs -= !claim->is_part;
    decide_and_unlock(admission);
}

void admission_drop_reply(Admission *admission, size_t bytes) {
    admission->reply_bytes -= bytes;
    if (bytes > 0 && admission->is_blocked) {
        pthread_mutex_lock(&admission->lock);
        decide_and_unlock(admission);
    }
}

void admission_close(Admission *admission) {
    pthread_mutex_lock(&admission->lock);
    admission->closed = true;
    decide_and_unlock(admission);
}

AdmissionStatus admission_status(Admission *admission) {
    pthread_mutex_lock(&admission->lock);
    uint32_t waiting = admission->waiting.length + admission->whole_shares[false].gated.length +
                       admission->whole_shares[true].gated.length;
    for (int32_t device = 0; device < MAX_DEVICES; device++)
        waiting += admission->serial_shares[device].gated.length;
    waiting -= admission->parts_waiting;
    AdmissionStatus status = {.waiting = waiting,
                              .running = admission->jobs - waiting,
                              .host_used = admission->host_used + admission->reply_bytes};
    pthread_mutex_unlock(&admission->lock);
    return status;
}
