/* What a client accepts, for format=auto. */
#pragma once

#include "format/format.h"

/* How much the client wants each format, from 0 for not at all to 1. */
typedef struct {
    float weights[FORMAT_COUNT];
} Acceptance;

/* `header` is an Accept header's value, or NULL. */
Acceptance acceptance_read(const char *header);

/* How much such a header wants a type that it names in full; 0 if it does not name it. */
float accept_weight(const char *header, const char *type);

/* Appends a text that two clients share only if acceptance_choose always gives them the same. */
void acceptance_append_key(const Acceptance *acceptance, GString *key);

enum { AUTO_FORMAT_COUNT = 4 };

/* JPEG, PNG, WebP and AVIF, from the best for a result to the worst. */
typedef struct {
    Format formats[AUTO_FORMAT_COUNT];
} Ranking;

/* The most wanted format that holds this many pixels a side, and of equals the best. A client that
 * wants none gets the better of JPEG and PNG. */
Format acceptance_choose(const Acceptance *acceptance, Ranking ranking, int32_t longest_side);
