#include "batch/second_images.h"

#include "batch/contents_reader.h"

/* How long a client that has left may go unnoticed. */
static const guint64 WATCH_MICROSECONDS = 50 * G_TIME_SPAN_MILLISECOND;

/* Of a part that lies in a spooled body. */
typedef struct {
    Batches *batches;
    uint8_t *data;
    size_t size;
} Copy;

static void free_copy(void *closure) {
    Copy *copy = closure;
    host_pool_give(copy->batches->pool, copy->data, copy->size);
    budget_refund(copy->batches->bodies, copy->size);
    g_free(copy);
}

static GBytes *read_part(Contents *contents, const Member *member, GError **error) {
    if (!contents_check(contents, member, error))
        return NULL;
    const uint8_t *borrowed = contents_borrow(contents, member);
    if (borrowed || member->size == 0)
        return g_bytes_new_static(borrowed, member->size);
    Batches *batches = contents->body->batches;
    if (budget_try_charge(batches->bodies, member->size)) {
        Copy *copy = g_new(Copy, 1);
        *copy = (Copy){batches, host_pool_take(batches->pool, member->size), member->size};
        if (copy->data) {
            g_autoptr(GBytes) file =
                g_bytes_new_with_free_func(copy->data, copy->size, free_copy, copy);
            return contents_read(contents, member, copy->data, error) ? g_steal_pointer(&file)
                                                                      : NULL;
        }
        free_copy(copy);
    }
    fail(error, ERROR_OVERLOADED, "no memory is left for it; try again shortly");
    return NULL;
}

static bool take_parts(Contents *contents, Pipeline *pipeline, GError **error) {
    for (uint32_t index = contents->members->len; index-- > 0;) {
        const Member *member = contents_member(contents, index);
        Second *second = member->field ? pipeline_find_second(pipeline, member->field) : NULL;
        if (!second)
            continue;
        GBytes *file = read_part(contents, member, error);
        if (!file)
            return second_blame(second->name, error);
        if (!second_give(second, file, error))
            return false;
        contents_remove(contents, index);
    }
    return true;
}

/* The queue is referred to, since the waiter may be gone before this returns. */
static void announce(void *queue) {
    g_async_queue_push(queue, queue);
    g_async_queue_unref(queue);
}

bool second_images_gather(Contents *contents, Pipeline *pipeline, Store *store, StoreRules *rules,
                          GError **error) {
    if (!take_parts(contents, pipeline, error))
        return false;
    if (!pipeline_needs_fetches(pipeline))
        return true;
    g_autoptr(SecondFetch) fetch = second_fetch_new(store, rules, pipeline, error);
    if (!fetch)
        return false;
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    second_fetch_start(fetch, announce, g_async_queue_ref(done));
    while (!g_async_queue_timeout_pop(done, WATCH_MICROSECONDS)) {
        if (!contents_check_wanted(contents, NULL))
            second_fetch_abandon(fetch);
    }
    return contents_check_wanted(contents, error) && second_fetch_deliver(fetch, NULL, error);
}
