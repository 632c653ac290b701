#include "batch/ring.h"

#include "base/wait.h"

#include <string.h>

void ring_init(Ring *ring, uint8_t *data, size_t capacity) {
    *ring = (Ring){.capacity = capacity,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .has_room = PTHREAD_COND_INITIALIZER};
    ring->data = data;
}

void ring_clear(Ring *ring) {
    g_clear_error(&ring->failure);
    pthread_cond_destroy(&ring->has_room);
    pthread_mutex_destroy(&ring->lock);
}

static void unlock_and_wake(Ring *ring) {
    void (*wake)(void *) = NULL;
    void *context = ring->wake_context;
    if (ring->ended || ring->published > ring->taken) {
        wake = ring->wake;
        ring->wake = NULL;
    }
    pthread_mutex_unlock(&ring->lock);
    if (wake)
        wake(context);
}

void ring_publish(Ring *ring) {
    if (ring->published == ring->written)
        return;
    pthread_mutex_lock(&ring->lock);
    ring->published = ring->written;
    unlock_and_wake(ring);
}

void ring_end(Ring *ring, GError *failure) {
    pthread_mutex_lock(&ring->lock);
    ring->ended = true;
    ring->failure = failure;
    unlock_and_wake(ring);
}

/* The writer goes on only with this much room, so that it is woken seldom. */
static bool is_half_empty(const Ring *ring) {
    return ring->published - ring->taken <= ring->capacity / 2;
}

static bool wait_for_room(Ring *ring, GError **error) {
    ring_publish(ring);
    for (;;) {
        const struct timespec until = time_after(STALL_MICROSECONDS);
        pthread_mutex_lock(&ring->lock);
        while (!is_half_empty(ring) && wait_until(&ring->has_room, &ring->lock, &until)) {
        }
        pthread_mutex_unlock(&ring->lock);
        if (is_half_empty(ring))
            return true;
        if (!ring->stall.handle(ring->stall.context, error))
            return false;
    }
}

bool ring_write(Ring *ring, Extent bytes, GError **error) {
    for (uint64_t done = 0; done < bytes.size;) {
        if (ring->written - ring->taken == ring->capacity && !wait_for_room(ring, error))
            return false;
        const size_t start = ring->written % ring->capacity;
        const size_t room = ring->capacity - (ring->written - ring->taken);
        const size_t size = MIN(bytes.size - done, MIN(room, ring->capacity - start));
        if (!extent_read(bytes, done, ring->data + start, size, error))
            return false;
        ring->written += size;
        done += size;
    }
    if (ring->written - ring->published >= ring->capacity / 2)
        ring_publish(ring);
    return true;
}

size_t ring_take(Ring *ring, void *target, size_t room, RingState *state) {
    /* Read once: MIN would read it again, after the writer may have published more. */
    const size_t waiting = ring->published - ring->taken;
    const size_t size = MIN(waiting, room);
    const size_t start = ring->taken % ring->capacity;
    const size_t before_wrap = MIN(size, ring->capacity - start);
    memcpy(target, ring->data + start, before_wrap);
    memcpy((uint8_t *)target + before_wrap, ring->data, size - before_wrap);

    pthread_mutex_lock(&ring->lock);
    ring->taken += size;
    *state = RING_OPEN;
    if (ring->ended && ring->taken == ring->published)
        *state = ring->failure ? RING_BROKEN : RING_FINISHED;
    const bool has_room = is_half_empty(ring);
    pthread_mutex_unlock(&ring->lock);
    if (has_room)
        pthread_cond_signal(&ring->has_room);
    return size;
}

void ring_await(Ring *ring, void (*wake)(void *context), void *context) {
    pthread_mutex_lock(&ring->lock);
    ring->wake = wake;
    ring->wake_context = context;
    unlock_and_wake(ring);
}

const GError *ring_refusal(Ring *ring) {
    pthread_mutex_lock(&ring->lock);
    const GError *refusal = ring->published == 0 ? ring->failure : NULL;
    pthread_mutex_unlock(&ring->lock);
    return refusal;
}
