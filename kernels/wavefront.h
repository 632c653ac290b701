/* A serial pass over a grid whose cells each need those to the left, above, and above right. A unit
 * takes whole rows, and keeps two cells behind the unit that has the row above. It waits for that
 * one no longer than its turn. */
#pragma once

#include "kernels/block.h"

/* With one for every two columns, the grid is done soonest, but they wait half of their time. */
PORTABLE uint32_t wavefront_units(uint32_t across, uint32_t down) {
    return least(down, (across + 2) / 3);
}

/* For all threads. `seen` is in shared memory, and starts each row as 0. Returns false if the turn
 * ends before the row above, whose progress is at `above`, has `needed` cells. */
SPECIALISED bool wavefront_wait(const uint32_t *above, uint32_t needed, uint32_t *seen,
                                TurnClock *turn, uint32_t threads) {
    while (*seen < needed) {
        block_barrier();
        EACH_THREAD (thread, threads) {
            if (thread > 0)
                continue;
            *seen = *(const volatile uint32_t *)above;
            if (*seen < needed)
                brief_sleep();
            else
                device_fence();
        }
        if (*seen < needed && turn_is_over(turn))
            return false;
    }
    return true;
}

/* For one thread, after a barrier that follows the stores of the cells. */
PORTABLE void wavefront_publish(uint32_t *progress, uint32_t cells) {
    device_fence();
    *(volatile uint32_t *)progress = cells;
}
