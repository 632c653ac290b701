/* The ring between a batch's thread and an HTTP thread. */
#include "batch/ring.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CAPACITY = 250, BURST = 64, ROOM = 48, BURSTS = 5000, SPINS_PER_YIELD = 256 };

static void spin(uint32_t *spins) {
    if (++*spins % SPINS_PER_YIELD == 0)
        g_thread_yield();
}

/* Publishes only to an empty ring, so that it often does while the reader is looking. */
static void *write_bursts(void *context) {
    Ring *ring = context;
    uint8_t burst[BURST], next = 0;
    for (uint32_t count = 0, spins = 0; count < BURSTS; count++) {
        for (size_t index = 0; index < BURST; index++)
            burst[index] = next++;
        ring_write(ring, extent_of(burst, BURST), NULL);
        ring_publish(ring);
        while (ring->taken < ring->written)
            spin(&spins);
    }
    ring_end(ring, NULL);
    return NULL;
}

static void a_reader_gets_every_byte_and_never_more_than_its_room(void **state G_GNUC_UNUSED) {
    uint8_t data[CAPACITY], chunk[CAPACITY];
    Ring ring;
    ring_init(&ring, data, CAPACITY);
    GThread *writer = g_thread_new("writer", write_bursts, &ring);
    size_t total = 0, largest = 0, wrong = 0;
    uint32_t spins = 0;
    for (RingState progress = RING_OPEN; progress == RING_OPEN; spin(&spins)) {
        const size_t size = ring_take(&ring, chunk, ROOM, &progress);
        largest = MAX(largest, size);
        for (size_t index = 0; index < size; index++)
            wrong += chunk[index] != (uint8_t)total++;
    }
    g_thread_join(writer);
    ring_clear(&ring);
    assert_int_equal(largest, ROOM);
    assert_int_equal(total, BURST * BURSTS);
    assert_int_equal(wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_gets_every_byte_and_never_more_than_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
