/* What an input had, and its result does not hold. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum {
    DROPPED_FRAMES = 1,
    DROPPED_ALPHA = 2,
    DROPPED_DEPTH = 4,
    DROPPED_HDR = 8,
    DROPPED_KINDS = 4
};
typedef uint32_t Dropped;

/* By the number of the bit. */
extern const char *const DROPPED_NAMES[DROPPED_KINDS];

typedef struct {
    char text[sizeof "'frames', 'alpha', 'depth', 'hdr'"];
} DroppedList;

/* With commas between the names, and `quote` around each. */
DroppedList dropped_list(Dropped dropped, const char *quote);
/* A new array of the names. */
json_t *dropped_to_json(Dropped dropped);
