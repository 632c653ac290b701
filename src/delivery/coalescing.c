#include "delivery/coalescing.h"

static guint hash_delivery(const void *delivery) {
    return g_str_hash(((const Delivery *)delivery)->hash.text);
}

static gboolean are_identical(const void *left, const void *right) {
    const Delivery *one = left, *other = right;
    return g_str_equal(one->hash.text, other->hash.text) && one->config == other->config &&
           g_str_equal(one->held_etags, other->held_etags) &&
           one->held_since == other->held_since && one->max_bytes == other->max_bytes;
}

void deliveries_init(Deliveries *deliveries, Engine *engine, Store *store) {
    *deliveries = (Deliveries){engine, store, PTHREAD_MUTEX_INITIALIZER,
                               .leaders = g_hash_table_new(hash_delivery, are_identical)};
}

void deliveries_clear(Deliveries *deliveries) {
    g_hash_table_unref(deliveries->leaders);
    pthread_mutex_destroy(&deliveries->lock);
}

/* In this order, since each borrows from the next. */
static void delivery_clear(void *closure) {
    Delivery *delivery = closure;
    job_free(delivery->job);
    job_factory_clear(&delivery->factory);
    fetch_free(delivery->fetch);
    g_clear_error(&delivery->error);
    g_free(delivery->etag);
    if (delivery->leader && delivery->leader != delivery)
        delivery_unref(delivery->leader);
}

void delivery_unref(void *delivery) {
    g_atomic_rc_box_release_full(delivery, delivery_clear);
}

static void finish(void *closure) {
    Delivery *leader = closure;
    const GError *cause = leader->job ? job_outcome(leader->job)->error : leader->source->error;
    if (cause)
        fail_with(&leader->error, cause);
    pthread_mutex_lock(&leader->deliveries->lock);
    if (leader->waiting > 0)
        g_hash_table_remove(leader->deliveries->leaders, leader);
    leader->waiting = 0;
    GList *link = leader->members.head;
    pthread_mutex_unlock(&leader->deliveries->lock);
    /* A member that is done may be freed at once, and the leader with the last. */
    while (link) {
        const Delivery *member = link->data;
        link = link->next;
        member->done(member->context);
    }
}

static Job *make_job(Delivery *leader) {
    const FetchOutcome *source = leader->source;
    if (source->size == 0)
        fail(&leader->error, ERROR_UNKNOWN_FORMAT, "the source is empty");
    else if (leader->factory.make)
        return leader->factory.make(leader->factory.context, leader->deliveries->engine,
                                    (Encoded){source->data, source->size}, &leader->error);
    return NULL;
}

static void take_source(void *closure) {
    Delivery *leader = closure;
    const FetchOutcome *source = leader->source = fetch_outcome(leader->fetch);
    if (!source->error && *source->identity.version)
        leader->etag = etag_new(&leader->hash, source->identity.version);
    leader->unchanged =
        source->unchanged || (leader->etag && etag_is_listed(leader->held_etags, leader->etag));
    Job *job = source->error || leader->unchanged ? NULL : make_job(leader);
    if (!job) {
        finish(leader);
        return;
    }
    pthread_mutex_lock(&leader->deliveries->lock);
    leader->job = job;
    if (leader->waiting == 0)
        job_abandon(job);
    pthread_mutex_unlock(&leader->deliveries->lock);
    job_submit(job, finish, leader);
}

void delivery_join(Delivery *delivery) {
    Deliveries *deliveries = delivery->deliveries;
    pthread_mutex_lock(&deliveries->lock);
    Delivery *earlier = g_hash_table_lookup(deliveries->leaders, delivery);
    if (!earlier)
        g_hash_table_add(deliveries->leaders, delivery);
    delivery->leader = earlier ? g_atomic_rc_box_acquire(earlier) : delivery;
    delivery->link.data = delivery;
    g_queue_push_tail_link(&delivery->leader->members, &delivery->link);
    delivery->leader->waiting++;
    pthread_mutex_unlock(&deliveries->lock);
    if (earlier)
        deliveries->shared++;
    else
        fetch_start(delivery->fetch, take_source, delivery);
}

void delivery_leave(void *closure) {
    Delivery *delivery = closure;
    pthread_mutex_lock(&delivery->deliveries->lock);
    Delivery *leader = delivery->leader;
    if (leader && leader->waiting > 0 && !delivery->has_left) {
        delivery->has_left = true;
        if (--leader->waiting == 0) {
            g_hash_table_remove(delivery->deliveries->leaders, leader);
            fetch_abandon(leader->fetch);
            if (leader->job)
                job_abandon(leader->job);
        }
    }
    pthread_mutex_unlock(&delivery->deliveries->lock);
}
