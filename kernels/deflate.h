/* What writers and readers of deflate have in common (RFC 1951). */
#pragma once

#include "kernels/words.h"

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH_SYMBOL = 257,
    LITERAL_SYMBOLS = 286, /* with the lengths */
    DISTANCE_SYMBOLS = 30,
    BLOCK_SYMBOLS = LITERAL_SYMBOLS + DISTANCE_SYMBOLS,
    MAX_CODE_BITS = 15,
    LONGEST_MATCH = 258,
    MAX_DISTANCE = 32768,
};

/* A block's header gives the lengths of its codes in runs, under a third code. */
enum { REPEAT_LAST = 16, FEW_ZEROS, MANY_ZEROS, HEADER_SYMBOLS };
enum { HEADER_CODE_BITS = 7, HEADER_FIXED_BITS = 17 + 3 * HEADER_SYMBOLS };

PORTABLE uint32_t run_extra_bits(uint32_t symbol) {
    return symbol < REPEAT_LAST ? 0 : symbol == MANY_ZEROS ? 7 : symbol - REPEAT_LAST + 2;
}

/* The symbol of the third code whose length stands at this place (3.2.7): the runs and zero, and
 * then outwards from 8. */
PORTABLE uint32_t header_symbol_at(uint32_t place) {
    return place < 3    ? REPEAT_LAST + place
           : place == 3 ? 0
           : place % 2  ? 8 - (place - 3) / 2
                        : 6 + place / 2;
}
